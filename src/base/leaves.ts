export type Path = (string | number)[];

/** A copy of `data` with `change` applied to all that is neither a list nor a plain object. */
export function mapLeaves(
  data: unknown,
  change: (leaf: unknown, path: Path) => unknown,
  path: Path = [],
): unknown {
  if (Array.isArray(data)) return data.map((item, index) => mapLeaves(item, change, [...path, index]));
  if (typeof data !== "object" || data === null || Object.getPrototypeOf(data) !== Object.prototype) {
    return change(data, path);
  }
  return Object.fromEntries(
    Object.entries(data).map(([key, item]) => [key, mapLeaves(item, change, [...path, key])]),
  );
}

export function leavesOf(data: unknown): [leaf: unknown, path: Path][] {
  const leaves: [unknown, Path][] = [];
  mapLeaves(data, (leaf, path) => leaves.push([leaf, path]));
  return leaves;
}
