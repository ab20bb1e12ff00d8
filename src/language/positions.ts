import { decodedMappings, TraceMap, traceSegment } from "@jridgewell/trace-mapping";
import type { Positions } from "./script.ts";

/** `line` and `column` count from 1. */
export interface Place {
  source: string;
  line: number;
  column: number;
}

/** Follows a line (from 1) and a column (UTF-16, from 0) back through each map. */
export function traceBack(
  { maps, sources }: Pick<Positions, "maps" | "sources">,
  line: number,
  column: number,
): Place | undefined {
  let at = { source: 0, line: line - 1, column };
  for (const mappings of maps) {
    const map = new TraceMap({ version: 3, names: [], sources, mappings });
    const segment = segmentAt(map, at.line, at.column);
    if (!segment || segment.length === 1) return undefined;
    at = { source: segment[1], line: segment[2], column: segment[3] };
  }
  return { source: sources[at.source] ?? "", line: at.line + 1, column: at.column + 1 };
}

/** Text that was put in front of a line's first token belongs to that token. Lines count from 0. */
export function segmentAt(map: TraceMap, line: number, column: number): ReturnType<typeof traceSegment> {
  return traceSegment(map, line, column) ?? decodedMappings(map)[line]?.[0] ?? null;
}

/** The place in the author's text of a position in a QuickJS stack, whose columns count code points from 1. */
export function locate(positions: Positions, line: number, column: number): Place | undefined {
  let units = column - 1;
  for (const [astralLine, astralColumn] of positions.astral) {
    if (astralLine === line && astralColumn < units) units += 1;
  }
  return traceBack(positions, line, units);
}
