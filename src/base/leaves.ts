export type Path = (string | number)[];

/** A copy of `data` with `change` applied to all that is neither a list nor a plain object. Its `path` is reused. */
export function mapLeaves(
  data: unknown,
  change: (leaf: unknown, path: Path) => unknown,
  path: Path = [],
): unknown {
  const inner = (item: unknown, key: Path[number]): unknown => {
    path.push(key);
    const changed = mapLeaves(item, change, path);
    path.pop();
    return changed;
  };
  if (Array.isArray(data)) return data.map(inner);
  if (typeof data !== "object" || data === null || Object.getPrototypeOf(data) !== Object.prototype) {
    return change(data, path);
  }
  // A spread copy has even a key "__proto__" as its own, so the assignment is safe.
  const copy: Record<string, unknown> = { ...data };
  for (const key of Object.keys(copy)) copy[key] = inner(copy[key], key);
  return copy;
}

export function leavesOf(
  data: unknown,
  isWanted: (leaf: unknown) => boolean = () => true,
): [leaf: unknown, path: Path][] {
  const leaves: [unknown, Path][] = [];
  mapLeaves(data, (leaf, path) => isWanted(leaf) && leaves.push([leaf, [...path]]));
  return leaves;
}
