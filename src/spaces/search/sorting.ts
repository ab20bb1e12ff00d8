import type { Work } from "../../work/work.ts";

const SORTED_AT_ONCE = 2000;
const COMPARISONS_PER_PAUSE = 10_000;
const PIVOT_SAMPLES = 100;

type Compare<Item> = (a: Item, b: Item) => number;

/** The items in order, `size` at a time. No two may compare as equal. One `sort` of many would hold the thread. */
export async function* sortedSlices<Item>(
  items: Item[],
  compare: Compare<Item>,
  size: number,
  work: Work,
): AsyncGenerator<Item[]> {
  const ready: Item[] = [];
  // A quicksort. The lowest part is the last.
  const parts = [items];
  for (let part = parts.pop(); part; part = parts.pop()) {
    await work.pause();
    if (part.length > SORTED_AT_ONCE) parts.push(...(await split(part, compare, work)));
    else ready.push(...part.toSorted(compare));
    while (ready.length >= size) yield ready.splice(0, size);
  }
  if (ready.length > 0) yield ready;
}

async function split<Item>(
  items: Item[],
  compare: Compare<Item>,
  work: Work,
): Promise<[higher: Item[], lower: Item[]]> {
  const stride = Math.floor(items.length / PIVOT_SAMPLES);
  const samples = Array.from({ length: PIVOT_SAMPLES }, (_, index) => items[index * stride] as Item);
  const pivot = samples.sort(compare)[PIVOT_SAMPLES / 2] as Item;
  const [higher, lower]: [Item[], Item[]] = [[], []];
  for (let start = 0; start < items.length; start += COMPARISONS_PER_PAUSE) {
    await work.pause();
    for (const item of items.slice(start, start + COMPARISONS_PER_PAUSE))
      (compare(item, pivot) < 0 ? lower : higher).push(item);
  }
  return [higher, lower];
}
