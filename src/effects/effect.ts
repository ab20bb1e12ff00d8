// The effects of a home, which also have its store.

import type { CallContext, EffectDeclaration } from "../runs/effects/declaration.ts";
import type { Tx } from "../store/schema.ts";
import type { Store } from "../store/store.ts";

export interface EffectContext extends CallContext {
  /** The store, with each statement charged to `work`. */
  store: Store;
}

export type Effect<Input = unknown, Prepared = unknown> = EffectDeclaration<
  Input,
  Prepared,
  EffectContext,
  Tx
>;

export function defineEffect<Input, Prepared = undefined>(effect: Effect<Input, Prepared>): Effect {
  return effect as Effect;
}
