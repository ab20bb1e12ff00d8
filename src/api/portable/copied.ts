/** Deeper values are refused later, with a message. */
const MAX_DEPTH = 250;

/**
 * A copy of the lists and plain objects in `value`. An operation reads its input a moment after the call, and by then a
 * caller's loop may have changed it, as in `context.customer = next`.
 */
export function copied<Value>(value: Value, copies = new Map<unknown, unknown>(), depth = 0): Value {
  if (typeof value !== "object" || value === null || depth > MAX_DEPTH) return value;
  if (value instanceof Date) return new Date(value) as Value;
  const isList = Array.isArray(value);
  if (!isList && Object.getPrototypeOf(value) !== Object.prototype) return value;
  if (copies.has(value)) return copies.get(value) as Value;
  const copy = (isList ? value.slice() : { ...value }) as Record<string, unknown>;
  copies.set(value, copy);
  for (const [key, item] of Object.entries(copy)) {
    if (typeof item === "object") copy[key] = copied(item, copies, depth + 1);
  }
  return copy as Value;
}
