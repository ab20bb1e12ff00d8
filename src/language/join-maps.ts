// A program's maps enter every kernel that loads it, and unjoined they are three times as long as its code.

import { decodedMappings, encodedMappings, type SourceMapSegment, TraceMap } from "@jridgewell/trace-mapping";
import { segmentAt } from "./positions.ts";
import type { Positions } from "./script.ts";

/** One map that leads each position to the same place as the chain of maps does. */
export function joinMaps(positions: Positions): Positions {
  const { maps, sources } = positions;
  const mapOf = (mappings: string | SourceMapSegment[][]): TraceMap =>
    new TraceMap({ version: 3, names: [], sources, mappings: mappings as string });
  const joined = maps.map(mapOf).reduce((outer, inner) => {
    return mapOf(decodedMappings(outer).map((line) => lineThrough(line, inner)));
  });
  return { ...positions, maps: [encodedMappings(joined)] };
}

/** A segment that leads to the same place as the one before it is left out. */
function lineThrough(line: readonly SourceMapSegment[], inner: TraceMap): SourceMapSegment[] {
  const joined: SourceMapSegment[] = [];
  for (const segment of line) {
    const [column] = segment;
    const place = segment.length === 1 ? null : segmentAt(inner, segment[2], segment[3]);
    const next: SourceMapSegment =
      !place || place.length === 1 ? [column] : [column, place[1], place[2], place[3]];
    const last = joined.at(-1);
    if (!last || last[1] !== next[1] || last[2] !== next[2] || last[3] !== next[3]) joined.push(next);
  }
  return joined;
}
