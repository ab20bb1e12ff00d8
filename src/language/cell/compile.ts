import MagicString from "magic-string";
import { TooComplex } from "../parsing/limits.ts";
import { traceBack } from "../positions.ts";
import type { CellFault, CellScript, CompiledCell } from "../script.ts";
import { positionsOf, wrap } from "../syntax.ts";
import { asRefusal } from "./refusal.ts";
import { rewrite } from "./rewrite.ts";
import { stripTypes } from "./strip-types.ts";

const SOURCES = ["cell"];

/** A large text takes seconds. Unless `isQuickToParse`, call this only on a thread that can be ended. */
export function compileCell(given: string): CompiledCell {
  try {
    const source = dropFence(given.replace(/\r\n?/g, "\n").replace(/^\uFEFF/, ""));
    const compiled = compile(source, []);
    return "fault" in compiled ? (compileWithClosingObject(source, compiled.fault) ?? compiled) : compiled;
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return { fault: { message: "The code is nested too deeply to parse. Flatten it." } };
  }
}

/** `{ a: 1, b: 2 }` is no statement. At the end of a cell, it is meant as the value. */
function compileWithClosingObject(source: string, { line }: CellFault): CompiledCell | undefined {
  const upToFault = source.split("\n", line).join("\n");
  const opening = [...upToFault.matchAll(/(?:^|;[ \t]*)\{/gm)].at(-1);
  const end = source.lastIndexOf("}") + 1;
  if (!opening || end <= opening.index || !/^[\s;]*(\/\/.*)?$/.test(source.slice(end).trimEnd()))
    return undefined;
  const edits = new MagicString(source);
  wrap(edits, { start: opening.index + opening[0].length - 1, end }, "return (", ")");
  const compiled = compile(edits.toString(), [edits.generateMap({ hires: "boundary" }).mappings]);
  return "script" in compiled ? compiled : undefined;
}

function compile(source: string, maps: string[]): CompiledCell {
  if (!mayReadAsTypes(source)) {
    try {
      return { script: scriptOf(source, maps) };
    } catch (error) {
      if (error instanceof TooComplex) return { fault: faultIn(source, maps, error) };
      // It has types, or a fault that is found again below.
    }
  }
  let stripped: ReturnType<typeof stripTypes>;
  try {
    stripped = stripTypes(source);
  } catch (error) {
    return { fault: faultIn(source, maps, error) };
  }
  const earlier = stripped.mappings === undefined ? maps : [stripped.mappings, ...maps];
  try {
    return { script: scriptOf(stripped.code, earlier) };
  } catch (error) {
    return { fault: faultIn(stripped.code, earlier, error) };
  }
}

/** Without `f<T>(x)` or `a ? (b): T => c : d`, JavaScript means the same as TypeScript, and needs one parse. */
function mayReadAsTypes(source: string): boolean {
  return (source.includes("<") && source.includes(">")) || /\)\s*:/.test(source);
}

function scriptOf(javascript: string, maps: string[]): CellScript {
  const { edits, declares } = rewrite(javascript);
  const code = edits.toString();
  return { code, declares, positions: positionsOf(edits, code, maps, SOURCES) };
}

function faultIn(text: string, maps: string[], error: unknown): CellFault {
  const { message, offset } = asRefusal(error);
  // Only "\n" ends a line here, as in source maps and in QuickJS. Acorn would count U+2028 too.
  const lines = text.slice(0, offset).split("\n");
  const before = lines.at(-1) ?? "";
  const [line, column] = [lines.length, before.length];
  const isStrayAwait = message.startsWith("Unexpected token") && before.endsWith("await ");
  const advice = isStrayAwait ? ". A function that awaits must be async." : "";
  const place = traceBack({ maps, sources: SOURCES }, line, column);
  return { message: message + advice, line: place?.line ?? line, column: place?.column ?? column + 1 };
}

/** Blanks a markdown fence around the whole text, or a shebang, so that every position stays. */
function dropFence(text: string): string {
  const blank = (part: string): string => part.replace(/[^\n]/g, " ");
  const opening = /^\s*(`{3,}|~{3,})[^\n`]*\n/.exec(text);
  if (!opening?.[1]) return text.replace(/^#!.*/, blank);
  const body = text.slice(opening[0].length).trimEnd();
  return blank(opening[0]) + (body.endsWith(opening[1]) ? body.slice(0, -opening[1].length) : body);
}
