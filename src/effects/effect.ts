// The effects of a home, which also have its store.

import { inspect } from "node:util";
import { Broker } from "../runs/effects/broker.ts";
import type { CallContext, EffectDeclaration, Policy } from "../runs/effects/declaration.ts";
import { meteredStore } from "../store/metered.ts";
import type { Tx } from "../store/schema.ts";
import type { Secrets } from "../store/secrets.ts";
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

export function brokerOf(effects: Effect[], policy: Policy<Effect>, store: Store, secrets: Secrets): Broker {
  // `extendContext` gives these effects their store, and a `SqlJournal` their transactions.
  return new Broker(effects as EffectDeclaration[], {
    policy: policy as Policy,
    extendContext: (work) => ({ store: meteredStore(store, work) }),
    scrubber: (space) => secrets.of({ space, reach: "all" }).scrubber(),
    inspect,
  });
}
