// A table's filter: conditions that must all hold, as they are in the address and as a query takes them.

import type { Json, Property } from "../data/types.ts";

/** A property's key, a test, and its operand. */
export type Condition = [string, Test, Json?];

type Kind = Property["kind"];

interface Meaning {
  words: string;
  /** Absent: every kind. */
  kinds?: Kind[];
  /** The test takes no operand. */
  isBare?: boolean;
  filter(operand: Json): Json;
}

const EQUATED: Kind[] = ["text", "number", "boolean", "date", "select", "tags", "link", "links"];

const TESTS = {
  contains: { words: "contains", kinds: ["text"], filter: ($contains) => ({ $contains }) },
  is: { words: "is", kinds: EQUATED, filter: ($eq) => ({ $eq }) },
  not: { words: "is not", kinds: EQUATED, filter: ($ne) => ({ $ne }) },
  min: { words: "is at least", kinds: ["number"], filter: ($gte) => ({ $gte }) },
  max: { words: "is at most", kinds: ["number"], filter: ($lte) => ({ $lte }) },
  from: { words: "is on or after", kinds: ["date"], filter: ($gte) => ({ $gte }) },
  until: { words: "is on or before", kinds: ["date"], filter: ($lte) => ({ $lte }) },
  set: { words: "has a value", isBare: true, filter: () => ({ $exists: true }) },
  empty: { words: "is empty", isBare: true, filter: () => ({ $exists: false }) },
} satisfies Record<string, Meaning>;

export type Test = keyof typeof TESTS;

export function meaningOf(test: Test): Meaning {
  return TESTS[test];
}

export function testsFor(kind: Kind): Test[] {
  return (Object.keys(TESTS) as Test[]).filter((test) => meaningOf(test).kinds?.includes(kind) ?? true);
}

/** An address may have been typed or cut short. */
export function conditionsIn(text: string): Condition[] {
  try {
    return (JSON.parse(text) as Condition[]).filter(
      ([key, test]) => typeof key === "string" && Object.hasOwn(TESTS, test),
    );
  } catch {
    return [];
  }
}

export function filterOf(name: string, conditions: Condition[]): Json | undefined {
  const all: Condition[] = name ? [["name", "contains", name], ...conditions] : conditions;
  if (all.length === 0) return undefined;
  return { $and: all.map(([key, test, operand = null]) => ({ [key]: meaningOf(test).filter(operand) })) };
}
