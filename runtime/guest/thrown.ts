import type { Thrown } from "../../src/kernel/protocol.ts";
import { adviceFor } from "./advice.ts";
import { inspect } from "./inspect.ts";
import { run } from "./run.ts";
import { framesOf, frameText, stackOf } from "./stacks.ts";

const MAX_MESSAGE_CHARS = 100_000;

function read(error: unknown): { name: string; message: string; stack: string } {
  if (error instanceof Error) {
    const causes = error instanceof AggregateError ? error.errors : error.cause;
    const cause = causes === undefined ? "" : `\nCaused by: ${inspect(causes, 1000).text}`;
    const message = `${error.message}${cause}`.trimStart();
    return { name: String(error.name), message, stack: stackOf(error) };
  }
  const stack = run.thrown && Object.is(run.thrown.value, error) ? String(run.thrown.site.stack) : "";
  return { name: "Error", message: inspect(error, MAX_MESSAGE_CHARS).text, stack };
}

/** `isOwn`: the cell's own code ended with it, as opposed to a promise that nothing awaited. */
export function describeThrown(error: unknown, isOwn = false): Thrown {
  try {
    const { name, message, stack } = read(error);
    const advice = adviceFor(message);
    const frames = framesOf(error, stack);
    if (isOwn && run.passed && !frames.some(({ isHere }) => isHere)) {
      frames.push(...framesOf(undefined, String(run.passed.stack)));
    }
    const here = frames.find(({ isHere }) => isHere);
    const { code } = Object(error) as { code?: unknown };
    return {
      name: name.slice(0, 100),
      thrownCode: typeof code === "string" ? code.slice(0, 100) : undefined,
      message: inspect(advice ? `${message}. ${advice}` : message, MAX_MESSAGE_CHARS).text,
      frames: frames.map(frameText),
      line: here?.line,
      column: here?.column,
    };
  } catch {
    return { name: "Error", message: "Something was thrown that throws when it is read.", frames: [] };
  }
}
