// How one call reads memories and turns: through its own view of the store, and no more than it can hand over.

import { AnyrtError } from "../base/errors.ts";
import { grouped } from "../base/measure.ts";
import type { EffectContext } from "../effects/effect.ts";
import { OUTPUT_UNDELIVERABLE } from "../runs/trace/run-state.ts";
import type { Store } from "../store/store.ts";

export interface Reader extends Pick<Store, "db" | "work"> {
  /** Counts text that goes into the result. Throws once there is too much of it. */
  keep(chars: number): void;
}

/** For a caller in this process, whose result has no limit of its own. */
export function plainReader({ db, work }: Store): Reader {
  return { db, work, keep: () => {} };
}

export function withReader<Result>(
  { store: { db }, work, limits }: EffectContext,
  read: (reader: Reader) => Promise<Result>,
): Promise<Result> {
  return work.holding((take) => {
    let kept = 0;
    const keep = (chars: number): void => {
      kept += chars;
      if (kept > limits.valueBytes) {
        const message = `A result may have ${grouped(limits.valueBytes)} bytes, and this one has more. Ask for less.`;
        throw new AnyrtError(OUTPUT_UNDELIVERABLE, message);
      }
      take(chars);
    };
    return read({ db, work, keep });
  });
}
