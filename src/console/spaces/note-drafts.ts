// A note's text until it is saved. A save sends the change that was typed, so what others wrote meanwhile stays.
// All that a save needs is in the draft, so any tab can send it, also after the one that it was typed in has closed.

import { ApiError, type Client } from "anyrt/client";
import { isAway } from "../data/errors.ts";
import { randomKey } from "../data/random-key.ts";
import { explained } from "../data/wording.ts";

export const NOTE_DRAFTS = "note ";

/** The server has not stored that save, and would refuse it again. */
const REFUSALS = [400, 403, 404, 410, 413];

interface Save {
  base: string;
  markdown: string;
  key: string;
}

export interface NoteDraft extends Save {
  space: string;
  id: string;
  title: string;
  /** The `timeOrigin` of the tab that it was last typed in. */
  tab: number;
  /** It may have been stored, so it is sent again just as it was, before anything that was typed later. */
  unanswered?: Save;
  failure?: { text: string; isFinal: boolean };
}

type Update = (change: (draft: NoteDraft | null) => NoteDraft | null) => void;

export function noteDraftName(space: string, id: string): string {
  return `${NOTE_DRAFTS}${space} ${id}`;
}

/** `shown` is the text that the typing began from. A text area gives every line break as LF. */
export function typed(
  draft: NoteDraft | null,
  note: Pick<NoteDraft, "space" | "id" | "title">,
  { shown, text }: { shown: string; text: string },
): NoteDraft | null {
  const { base = shown, unanswered, failure } = draft ?? {};
  const markdown = base.includes("\r\n") ? text.replace(/\r?\n/g, "\r\n") : text;
  if (markdown === base && !unanswered) return null;
  const retried = failure && { ...failure, isFinal: false };
  return {
    ...note,
    base,
    markdown,
    key: randomKey(),
    tab: performance.timeOrigin,
    unanswered,
    failure: retried,
  };
}

/** Never rejects. Two tabs that send one draft send the same key, so it is stored once. */
export async function send(client: Client, draft: NoteDraft, update: Update): Promise<void> {
  const { space, id, base, markdown, key, unanswered: save = { base, markdown, key } } = draft;
  const ifStillAwaited = (change: (now: NoteDraft) => NoteDraft | null): void =>
    update((now) => (now?.unanswered?.key === save.key ? change(now) : now));
  if (!draft.unanswered) update((now) => now && { ...now, unanswered: now.unanswered ?? save });
  try {
    await client.spaces.merge(space, id, save);
    // If more was typed, it is a change to what was sent, and the next save brings in the rest.
    const rest = { base: save.markdown, unanswered: undefined, failure: undefined };
    ifStillAwaited((now) => (now.markdown === save.markdown ? null : { ...now, ...rest }));
  } catch (error) {
    const isRefused = error instanceof ApiError && REFUSALS.includes(error.status ?? 0);
    const text = isAway(error) ? "The server does not answer." : explained(error).text;
    ifStillAwaited((now) => ({
      ...now,
      unanswered: isRefused ? undefined : save,
      failure: { text, isFinal: isRefused && now.key === save.key },
    }));
  }
}
