import { AnyrtError } from "../../base/errors.ts";
import { nearest } from "../../base/nearest.ts";
import type { Effect, EffectContext } from "../../effects/effect.ts";
import type { TestKitOptions } from "./types.ts";

/** What runs in place of each effect, by its name. The input is the one that the real effect has validated. */
export type Mocks = Record<string, (input: never, context: EffectContext) => unknown>;

export const NOT_MOCKED = "not_mocked";

/** A test's functions get the input alone, since the context is not public. */
export function effectMocks(effects: NonNullable<TestKitOptions["effects"]>): Mocks {
  return Object.fromEntries(
    Object.entries(effects).map(([name, run]) => [name, (input: never) => run(input)]),
  );
}

/** A mocked effect keeps its validation, class, label and approval. */
export function withMocks(effects: Effect[], mocks: Mocks): Effect[] {
  const names = effects.map(({ name }) => name);
  const unknown = Object.keys(mocks).find((name) => !names.includes(name));
  if (unknown !== undefined) {
    const near = nearest(unknown, names).join(", ");
    const message = `There is no effect "${unknown}" to mock. ${near ? `Nearest: ${near}.` : "A trace shows the names."}`;
    throw new AnyrtError("invalid_argument", message);
  }
  return effects.map((effect) => {
    if (!Object.hasOwn(mocks, effect.name)) return effect;
    // An effect that has `run` is run, whatever else it has.
    return { ...effect, run: mocks[effect.name] } as Effect;
  });
}
