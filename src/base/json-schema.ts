// Finds what is wrong with a value by a JSON Schema. That can take any time, so runs check through runs/effects/schema-check.ts.

import { dereference, type OutputUnit, type Schema, type SchemaDraft, validate } from "@cfworker/json-schema";
import { AnyrtError, messageOf } from "./errors.ts";
import { isLongInteger } from "./exact-json.ts";
import { leavesOf, mapLeaves, type Path } from "./leaves.ts";
import { asStandard } from "./schema-dialects.ts";
import { type Count, SchemaTally } from "./schema-tally.ts";

const MAX_ERRORS = 200;
/** These only say that something below them failed. */
const ENCLOSING = ["properties", "items", "prefixItems", "$ref", "allOf", "additionalItems", "false"];
const ROUNDED = "a number this long has lost its last digits. Give them as text, in quotes";
/** Copying a leaf with its path takes as long as reading so many members. */
const MEMBERS_PER_COPY = 4;

export interface SchemaIssue {
  path: string[];
  message: string;
}

export interface Findings {
  issues: SchemaIssue[];
  /** For `withExactIntegers`: where the text of a long integer stands for a number. */
  longIntegers?: Set<string>;
}

export class SchemaInspector {
  /** The schema, as JSON. */
  readonly text: string;
  /** The time that patterns and formats take is not counted. */
  readonly hasPatterns: boolean;
  private readonly schema: Schema;
  private readonly draft: SchemaDraft;
  private readonly lookup: ReturnType<typeof dereference>;
  private readonly tally: SchemaTally;

  /** Throws `invalid_argument` if the schema is faulty. */
  constructor(text: string) {
    this.text = text;
    this.hasPatterns = /"(pattern|patternProperties|format)"/.test(text);
    this.draft = /"\$schema":"[^"]*draft-04/.test(text) ? "4" : "2020-12";
    this.schema = guarded(() => JSON.parse(text, asStandard) as Schema);
    this.lookup = guarded(() => dereference(this.schema));
    this.tally = new SchemaTally(Object.values(this.lookup));
  }

  /** The text of a long integer counts as a number where the schema wants one. `count` may throw to stop it. */
  inspect(value: unknown, count: Count, exactIntegers = false): Findings {
    const errorsOf = (each: unknown): OutputUnit[] => this.errorsOf(each, count);
    const asGiven = errorsOf(value);
    const wanted = placesWanting(/"(integer|number)"/, asGiven);
    const long = wanted.size > 0 || exactIntegers ? this.longNumbersIn(value, count) : [];
    const mayFit = wanted.size > 0 && long.length > 0;
    const issues = issuesIn(mayFit ? errorsOf(withLongIntegersAs(Number, value, wanted)) : asGiven);
    if (issues.length > 0 || !exactIntegers || long.length === 0) return { issues };

    // Only a place that wants an integer refuses a fraction for its type.
    const withFractions = mapLeaves(value, (leaf) => (isRounded(leaf) ? 0.5 : leaf));
    const integers = placesWanting(/"integer"/, errorsOf(withFractions));
    const rounded = long.filter(([leaf, path]) => isRounded(leaf) && integers.has(keyOf(path)));
    return {
      issues: rounded.slice(0, MAX_ERRORS).map(([, path]) => ({ path: path.map(String), message: ROUNDED })),
      longIntegers: wanted,
    };
  }

  private errorsOf(value: unknown, count: Count): OutputUnit[] {
    const { schema, draft, lookup } = this;
    return this.tally.during(count, value, (view) =>
      guarded(() => validate(view, schema, draft, lookup, false)),
    ).errors;
  }

  private longNumbersIn(value: unknown, count: Count): [leaf: unknown, path: Path][] {
    const leaves = this.tally.during(
      (unit, amount) => count(unit, amount * MEMBERS_PER_COPY),
      value,
      leavesOf,
    );
    return leaves.filter(([leaf]) => isLongInteger(leaf) || isRounded(leaf));
  }
}

/** The value, or a copy with a BigInt at each of the places. */
export function withExactIntegers(value: unknown, places: Findings["longIntegers"]): unknown {
  return places?.size ? withLongIntegersAs(BigInt, value, places) : value;
}

export function uncheckable(reason: string): AnyrtError {
  return new AnyrtError(
    "invalid_argument",
    `The schema cannot be checked (${reason}). Correct or simplify it.`,
  );
}

function issuesIn(all: OutputUnit[]): SchemaIssue[] {
  const errors = all.slice(0, MAX_ERRORS);
  const causes = errors.filter((error) => !ENCLOSING.includes(error.keyword) && !isEcho(error, errors));
  return (causes.length > 0 ? causes : errors).map((error) => ({
    path: pathOf(error),
    message: reworded(error.error),
  }));
}

function isRounded(leaf: unknown): boolean {
  return Number.isInteger(leaf) && !Number.isSafeInteger(leaf);
}

/** The validator has followed every reference and choice, so its errors say which type each place wants. */
function placesWanting(types: RegExp, errors: OutputUnit[]): Set<string> {
  const wanting = errors.filter(
    ({ keyword, error }) => keyword === "type" && types.test(error.slice(error.indexOf("Expected"))),
  );
  return new Set(wanting.map((error) => keyOf(pathOf(error))));
}

function withLongIntegersAs(make: (digits: string) => unknown, value: unknown, places: Set<string>): unknown {
  // Past a number's range no bound can be checked, and a BigInt would take long to make.
  const fits = (leaf: unknown): leaf is string => isLongInteger(leaf) && Number.isFinite(Number(leaf));
  return mapLeaves(value, (leaf, path) => (fits(leaf) && places.has(keyOf(path)) ? make(leaf) : leaf));
}

function keyOf(path: Path): string {
  return JSON.stringify(path.map(String));
}

function pathOf({ instanceLocation }: OutputUnit): string[] {
  return instanceLocation.split("/").slice(1).map(pointerKey);
}

/** The key that one step of a JSON Pointer names. */
function pointerKey(step: string): string {
  return decodeURIComponent(step).replaceAll("~1", "/").replaceAll("~0", "~");
}

function reworded(message: string): string {
  return message
    .replace(/^Instance type "(\w+)" is invalid\. Expected (.*)\.$/, "expected $2, received $1")
    .replace(/^Instance does not have required property/, "missing the required property")
    .replace(/^Property (".*") does not match additional properties schema/, "the property $1 is not allowed")
    .replace(/^Instance /, "")
    .replace(/\.$/, "");
}

/** A property that is declared, or of the wrong type for the others, is also reported as not allowed. */
function isEcho(error: OutputUnit, errors: OutputUnit[]): boolean {
  if (error.keyword !== "additionalProperties") return false;
  // What is wrong with the property comes right after, and is "false" if there may be no others.
  if (errors[errors.indexOf(error) + 1]?.keyword !== "false") return true;
  const [name] = /^Property ".*?"/.exec(error.error) ?? [""];
  return errors.some(
    (other) =>
      other.keyword === "properties" &&
      other.instanceLocation === error.instanceLocation &&
      other.error.startsWith(name),
  );
}

function guarded<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw error instanceof AnyrtError ? error : uncheckable(messageOf(error).split("\n")[0] as string);
  }
}
