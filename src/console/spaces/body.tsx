import { diffWordsWithSpace } from "diff";
import { Eye, Pencil } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useSession } from "../data/session.ts";
import type { SpaceObject } from "../data/types.ts";
import { useDraft } from "../data/use-draft.ts";
import { Button } from "../ui/button.tsx";
import { Conflict } from "../ui/conflict.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Notice } from "../ui/notice.tsx";
import { type NoteDraft, noteDraftName, typed } from "./note-drafts.ts";
import { type OpenSpace, titleOf } from "./objects.ts";

const DIFF_MS = 50;
/** How a merge marks two versions of a passage, and how a sync does. */
const CONFLICT = /^<<<<<<< stored\r?\n([\s\S]*?)^=======\r?\n([\s\S]*?)^>>>>>>> edited$(?:\r?\n)?/gm;
const SYNC_CONFLICT = "<<< conflict >>>";

interface Props {
  space: OpenSpace;
  object: SpaceObject;
  /** When the object was asked for, by `performance.now()`. */
  askedAt: number;
}

/** An object's markdown, to read and to edit. `UnsavedNotes` saves it. */
export function Body({ space, object, askedAt }: Props): VNode {
  const { id, markdown: stored = "" } = object;
  const [draft, update] = useDraft<NoteDraft | null>(noteDraftName(space.name, id), null);
  const shown = useShownText(draft, stored, askedAt);
  const [isEditing, setEditing] = useState((stored === "" || draft !== null) && !space.isReadOnly);
  const note = { space: space.name, id, title: titleOf(object) };
  const type = (text: string): void => update((now) => typed(now, note, { shown, text }));

  const state = draft ? (draft.failure ? "Not saved" : "Saving…") : isEditing && "Saved";
  // As markdown, the marks would make a heading of one version and a quote of the other.
  const fenced = shown.replace(CONFLICT, (block) => `~~~~~~~\n${block.trimEnd()}\n~~~~~~~\n`);
  return (
    <>
      <section class="cell body" aria-label="Text">
        {!space.isReadOnly && (
          <header>
            <small class="grow" role="status">
              {state}
            </small>
            <Button look="quiet" icon={isEditing ? Eye : Pencil} onClick={() => setEditing(!isEditing)}>
              {isEditing ? "Read" : "Edit"}
            </Button>
          </header>
        )}
        {isEditing ? <Editor text={shown} onType={type} /> : <Markdown text={fenced} />}
      </section>
      {!space.isReadOnly && <FirstConflict text={shown} onChange={type} />}
      {shown.includes(SYNC_CONFLICT) && (
        <Notice tone="wait">
          {
            "Two homes changed the same words, and both are kept. Look for <<<, keep one, and delete the marks."
          }
        </Notice>
      )}
    </>
  );
}

/** A read that began before a draft was saved may not have it, so its text stays until a later read. */
function useShownText(draft: NoteDraft | null, stored: string, askedAt: number): string {
  const { refresh } = useSession();
  const last = useRef<{ text: string; goneAt?: number } | undefined>(undefined);
  // One that went with nothing sent was discarded, or typed back to how it began.
  if (draft) last.current = draft.unanswered ? { text: draft.markdown } : undefined;
  else if (last.current) last.current.goneAt ??= performance.now();
  const goneAt = last.current?.goneAt;
  useEffect(() => void (goneAt && refresh()), [goneAt]);
  if (goneAt && goneAt < askedAt) last.current = undefined;
  return draft?.markdown ?? last.current?.text ?? stored;
}

function FirstConflict({ text, onChange }: { text: string; onChange(text: string): void }): VNode | null {
  const [found] = text.matchAll(CONFLICT);
  if (!found) return null;
  const [block, theirs = "", mine = ""] = found;
  const keep = (version: string): void =>
    onChange(text.slice(0, found.index) + version + text.slice(found.index + block.length));
  return (
    <Conflict
      mine={mine.trimEnd()}
      theirs={theirs.trimEnd()}
      onKeepMine={() => keep(mine)}
      onTakeTheirs={() => keep(theirs)}
    />
  );
}

/** It sets the text itself, so that the caret keeps its place among another's changes. */
function Editor({ text, onType }: { text: string; onType(text: string): void }): VNode {
  const area = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    const element = area.current as HTMLTextAreaElement;
    const { value: before, selectionStart, selectionEnd } = element;
    const after = text.replace(/\r\n?/g, "\n");
    if (before === after) return;
    element.value = after;
    element.setSelectionRange(moved(selectionStart, before, after), moved(selectionEnd, before, after));
  }, [text]);
  useEffect(() => area.current?.focus({ preventScroll: true }), []);
  return (
    <textarea
      ref={area}
      aria-label="Markdown"
      placeholder="Write in markdown. [[Name]] links to another object."
      onInput={(event) => onType(event.currentTarget.value)}
    />
  );
}

/** Where a place in `before` is in `after`. */
function moved(place: number, before: string, after: string): number {
  let [read, result] = [0, 0];
  const parts = diffWordsWithSpace(before, after, { timeout: DIFF_MS }) ?? [];
  for (const { value, added, removed } of parts) {
    if (read >= place) break;
    const length = added ? value.length : Math.min(value.length, place - read);
    if (!added) read += length;
    if (!removed) result += length;
  }
  return parts.length > 0 ? result : place;
}
