import { runInNewContext } from "node:vm";
import { type OutputUnit, Validator } from "@cfworker/json-schema";
import { AnyrtError, messageOf } from "./errors.ts";
import { isLongInteger } from "./exact-json.ts";
import { leavesOf, mapLeaves, type Path } from "./leaves.ts";
import { asStandard } from "./schema-dialects.ts";

const MAX_CHECK_MS = 500;
const MAX_ERRORS = 200;
/** These only say that something below them failed. */
const ENCLOSING = ["properties", "items", "prefixItems", "$ref", "allOf", "additionalItems", "false"];

export interface SchemaIssue {
  path: string[];
  message: string;
}

type Validate = (value: unknown) => OutputUnit[];

function validatorOf(schema: object): Validate {
  const text = JSON.stringify(schema);
  const draft = /"\$schema":"[^"]*draft-04/.test(text) ? "4" : "2020-12";
  // The validator writes into the schema that it is given.
  const validator = guarded(false, () => new Validator(JSON.parse(text, asStandard), draft, false));
  const canBeSlow = /"(pattern|patternProperties|format|uniqueItems|\$ref)"/.test(text);
  return (value) => guarded(canBeSlow, () => validator.validate(value)).errors;
}

/**
 * Makes a check that lists what is wrong with a value. It is never left to run for long.
 * The text of a long integer counts as a number where the schema wants one.
 */
export function schemaCheck(schema: object): (value: unknown) => SchemaIssue[] {
  const validate = validatorOf(schema);
  return (value) => {
    const asGiven = validate(value);
    const wanted = placesWanting(/"(integer|number)"/, asGiven);
    const all = wanted.size > 0 ? validate(withLongIntegersAs(Number, value, wanted)) : asGiven;
    const errors = all.slice(0, MAX_ERRORS);
    const causes = errors.filter((error) => !ENCLOSING.includes(error.keyword) && !isEcho(error, errors));
    return (causes.length > 0 ? causes : errors).map((error) => ({
      path: pathOf(error),
      message: reworded(error.error),
    }));
  };
}

/**
 * A copy of a value that fits `schema`, with a BigInt for the text of each long integer that stands for a number.
 * `rounded` has the places where the schema wants an integer and has a number too long to be exact.
 */
export function exactIntegers(schema: object, value: unknown): { value: unknown; rounded: Path[] } {
  const isRounded = (leaf: unknown): boolean => Number.isInteger(leaf) && !Number.isSafeInteger(leaf);
  const long = leavesOf(value, (leaf) => isLongInteger(leaf) || isRounded(leaf));
  if (long.length === 0) return { value, rounded: [] };
  const validate = validatorOf(schema);
  // Only a place that wants an integer refuses a fraction for its type.
  const withFractions = mapLeaves(value, (leaf) => (isRounded(leaf) ? 0.5 : leaf));
  const integers = placesWanting(/"integer"/, validate(withFractions));
  return {
    value: withLongIntegersAs(BigInt, value, placesWanting(/"(integer|number)"/, validate(value))),
    rounded: long.flatMap(([leaf, path]) => (isRounded(leaf) && integers.has(keyOf(path)) ? [path] : [])),
  };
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

/** Fuel does not see the host, and one `pattern` could hold this thread for hours. */
function guarded<Result>(withTimeLimit: boolean, work: () => Result): Result {
  try {
    return withTimeLimit
      ? (runInNewContext("work()", { work }, { timeout: MAX_CHECK_MS }) as Result)
      : work();
  } catch (error) {
    const reason = messageOf(error).split("\n")[0];
    throw new AnyrtError(
      "invalid_argument",
      `The schema cannot be checked (${reason}). Correct or simplify it.`,
    );
  }
}
