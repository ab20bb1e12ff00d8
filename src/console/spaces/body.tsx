import { diffWordsWithSpace } from "diff";
import { Eye, Pencil } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useSession } from "../data/session.ts";
import { Button } from "../ui/button.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Notice } from "../ui/notice.tsx";
import { Draft } from "./draft.ts";
import type { OpenSpace } from "./objects.ts";

const DIFF_MS = 50;
/** How a merge marks two versions of a passage, and how a sync does. */
const CONFLICT = /^<<<<<<< stored\r?\n[\s\S]*?^>>>>>>> edited$/gm;
const SYNC_CONFLICT = "<<< conflict >>>";

interface Props {
  space: OpenSpace;
  id: string;
  markdown: string;
  /** When `markdown` was asked for, by `performance.now()`. */
  askedAt: number;
}

/** An object's markdown, to read and to edit. It saves by itself. */
export function Body({ space, id, markdown, askedAt }: Props): VNode {
  const { client, tell } = useSession();
  const [isEditing, setEditing] = useState(markdown === "" && !space.isReadOnly);
  const [, setChanges] = useState(0);
  const isGone = useRef(false);
  const [draft] = useState(
    () =>
      new Draft(
        markdown,
        (edit) => client.spaces.merge(space.name, id, edit),
        ({ error }) => {
          if (!isGone.current) setChanges((count) => count + 1);
          else if (error) tell(`Your last change was not saved. ${error}`);
        },
      ),
  );

  useEffect(() => draft.hear(markdown, askedAt), [askedAt]);
  useEffect(() => {
    const warn = (event: Event): unknown => draft.isSaved || event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => {
      removeEventListener("beforeunload", warn);
      isGone.current = true;
      draft.close();
    };
  }, []);

  const state = draft.isSaved ? "Saved" : draft.error ? "Not saved" : "Saving…";
  // As markdown, the marks would make a heading of one version and a quote of the other.
  const fenced = draft.text.replace(CONFLICT, "~~~~~~~\n$&\n~~~~~~~");
  return (
    <section class="cell body" aria-label="Text">
      {!space.isReadOnly && (
        <header>
          <small class="grow" role="status">
            {isEditing || !draft.isSaved ? state : ""}
          </small>
          <Button look="quiet" icon={isEditing ? Eye : Pencil} onClick={() => setEditing(!isEditing)}>
            {isEditing ? "Read" : "Edit"}
          </Button>
        </header>
      )}
      {draft.error && !draft.isSaved && (
        <Notice tone="bad">{draft.error} Your text is kept here, and the console tries again.</Notice>
      )}
      {isEditing ? <Editor draft={draft} /> : <Markdown text={fenced} />}
      {(fenced !== draft.text || draft.text.includes(SYNC_CONFLICT)) && (
        <Notice tone="wait">
          {
            "Two edits changed the same words, and both are kept. Look for <<<, keep one, and delete the marks."
          }
        </Notice>
      )}
    </section>
  );
}

/** It sets the text itself, so that the caret keeps its place among another's changes. */
function Editor({ draft }: { draft: Draft }): VNode {
  const area = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    const element = area.current as HTMLTextAreaElement;
    const { value: before, selectionStart, selectionEnd } = element;
    const after = draft.text.replace(/\r\n?/g, "\n");
    if (before === after) return;
    element.value = after;
    element.setSelectionRange(moved(selectionStart, before, after), moved(selectionEnd, before, after));
  }, [draft.text]);
  useEffect(() => area.current?.focus({ preventScroll: true }), []);
  return (
    <textarea
      ref={area}
      aria-label="Markdown"
      placeholder="Write in markdown. [[Name]] links to another object."
      onInput={(event) => draft.type(event.currentTarget.value)}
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
