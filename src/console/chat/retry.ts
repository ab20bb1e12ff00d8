import type { StoredFile, TurnReport } from "../data/types.ts";
import { isTooLong, saidIn } from "./sending.ts";
import type { Transcript } from "./transcript.ts";

const GO_ON = "That failed before you had finished. Go on from where you were.";

export interface Retry {
  text: string;
  files: StoredFile[];
  /** Made from the turn, so that two presses, or two tabs, retry once. */
  key: string;
}

/** The message that tries a failed turn again. If cells have run, the same request could make their writes twice. */
export function retryOf(turn: TurnReport, { messages, details }: Transcript): Retry | undefined {
  const { runId, error, isStopped, question, cells } = turn;
  if (!error || isStopped || isTooLong(turn)) return undefined;
  const own = messages.filter((message) => message.runId === runId && message.role === "user");
  const asked = (question ? [question] : own.map(({ parts }) => parts)).map((parts) =>
    saidIn(parts, details.files),
  );
  const said = cells.length === 0 ? asked.findLast(({ text }) => text) : undefined;
  return { ...(said ?? { text: GO_ON, files: [] }), key: `retry ${runId}` };
}
