import { inspect } from "node:util";
import { Broker } from "../runs/effects/broker.ts";
import type { EffectDeclaration, Policy } from "../runs/effects/declaration.ts";
import { meteredStore } from "../store/metered.ts";
import type { Secrets } from "../store/secrets.ts";
import type { Store } from "../store/store.ts";
import type { Effect } from "./effect.ts";

export function brokerOf(effects: Effect[], policy: Policy<Effect>, store: Store, secrets: Secrets): Broker {
  // `extendContext` gives these effects their store, and a `SqlJournal` their transactions.
  return new Broker(effects as EffectDeclaration[], {
    policy: policy as Policy,
    extendContext: (work) => ({ store: meteredStore(store, work) }),
    scrubber: (space) => secrets.of({ space, reach: "all" }).scrubber(),
    inspect,
  });
}
