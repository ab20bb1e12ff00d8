import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { grouped } from "../../base/measure.ts";
import { CONTENT_PRICES, PRICES } from "../../work/prices.ts";
import { defineTask, type Meter, type Task } from "../../work/task.ts";

/** A diff's cost grows with the square of this. */
const MAX_CHANGED_LINES = 2000;

/** Text by path. */
type Sources = Record<string, string>;

/** A unified diff. */
export const diffSources: Task<{ olds: Sources; news: Sources }, string> = defineTask({
  file: "catalog/authoring/diff",
  name: "diffSources",
  run: ({ olds, news }, meter) =>
    [...new Set([...Object.keys(olds), ...Object.keys(news)])]
      .sort()
      .filter((path) => olds[path] !== news[path])
      .map((path) => patchOf(path, olds[path], news[path], meter))
      .join(""),
});

function patchOf(path: string, old: string | undefined, next: string | undefined, meter: Meter): string {
  const comparator = (left: string, right: string): boolean => {
    meter.charge(CONTENT_PRICES.comparedLine);
    return left === right;
  };
  const options = {
    context: 3,
    maxEditLength: MAX_CHANGED_LINES,
    headerOptions: FILE_HEADERS_ONLY,
    comparator,
  };
  meter.charge(((old?.length ?? 0) + (next?.length ?? 0)) * PRICES.character);
  const patch = createTwoFilesPatch(
    old === undefined ? "/dev/null" : `a/${path}`,
    next === undefined ? "/dev/null" : `b/${path}`,
    old ?? "",
    next ?? "",
    undefined,
    undefined,
    options,
  );
  return patch ?? `${path} differs in more than ${grouped(MAX_CHANGED_LINES)} lines. Read it whole.\n`;
}
