import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useSession } from "../data/session.ts";
import { draftKey, useDraft } from "../data/use-draft.ts";
import { href } from "../shell/route.ts";
import { Button, DialogButton } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { Notice } from "../ui/notice.tsx";
import { NOTE_DRAFTS, type NoteDraft, send } from "./note-drafts.ts";

const PAUSE_MS = 700;
/** Another tab waits this long too, so that it keeps out of the way of the one that is being typed in. */
const RETRY_MS = 3000;

/** Saves the text of every note, whichever page is open, and says which could not be saved. */
export function UnsavedNotes(): VNode {
  const session = useSession();
  const { drafts } = session;
  const start = draftKey(session, "").length;
  const read = (): string =>
    JSON.stringify(drafts.keys(draftKey(session, NOTE_DRAFTS)).map((key) => key.slice(start)));
  const [listed, setListed] = useState(read);
  useLayoutEffect(() => drafts.subscribe(() => setListed(read())), []);
  return (
    <>
      {(JSON.parse(listed) as string[]).map((name) => (
        <UnsavedNote key={name} name={name} />
      ))}
    </>
  );
}

function UnsavedNote({ name }: { name: string }): VNode | null {
  const { client } = useSession();
  const [draft, update, discard] = useDraft<NoteDraft | null>(name, null);
  const [sendings, setSendings] = useState(0);
  const isSending = useRef(false);

  useEffect(() => {
    if (!draft || draft.failure?.isFinal || isSending.current) return undefined;
    const isFresh = draft.tab === performance.timeOrigin && !draft.failure;
    const timer = setTimeout(
      async () => {
        isSending.current = true;
        await send(client, draft, update);
        isSending.current = false;
        setSendings((count) => count + 1);
      },
      isFresh ? PAUSE_MS : RETRY_MS,
    );
    return () => clearTimeout(timer);
  }, [draft?.key, draft?.base, draft?.unanswered?.key, sendings]);

  // The text would be kept, but nobody else would have it until the console is opened again.
  useEffect(() => {
    const warn = (event: Event): void => event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, []);

  if (!draft?.failure) return null;
  const { space, id, title, markdown, failure } = draft;
  const kept = (): VNode => (
    <>
      <Code text={markdown} />
      <div class="row">
        <Button look="danger" onClick={discard}>
          Discard it
        </Button>
      </div>
    </>
  );
  return (
    <Notice tone="bad">
      <a href={href("spaces", space, "object", id)}>{title}</a> is not saved. {failure.text} Your text is kept
      in this browser{failure.isFinal ? "." : ", and the console tries again."}{" "}
      <DialogButton title={`Your text of ${title}`} isWide content={kept}>
        Show it
      </DialogButton>
    </Notice>
  );
}
