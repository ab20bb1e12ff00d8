import { useMutation } from "@tanstack/preact-query";
import { ArrowUp, Paperclip, Square, X } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { isAway } from "../data/errors.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { Problem } from "../ui/notice.tsx";
import { type Outgoing, useMessageDraft } from "./sending.ts";

const RESENDS = { times: 2, pauseMs: 1000 };
const UNSURE = "The server did not answer. Your message is kept. Send it again: it will not be posted twice.";

interface Props {
  /** Empty for a new one. */
  chat: string;
  note?: string;
  /** It may be called again with the same message, and must then post nothing more. */
  onSend(message: Outgoing): Promise<void>;
  /** Present while a turn is under way. */
  onStop?(): Promise<unknown>;
}

export function Composer({ chat, note, onSend, onStop }: Props): VNode {
  const draft = useMessageDraft(chat);
  const { text, files } = draft;
  const { isPending, error, mutate } = useMutation({
    mutationFn: (work: () => Promise<void>) => work(),
    retry: (failures, failure) => isAway(failure) && failures < RESENDS.times,
    retryDelay: RESENDS.pauseMs,
  });
  const area = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  useEffect(() => area.current?.focus(), []);

  function send(event: Event): void {
    event.preventDefault();
    if (isPending || !text.trim()) return;
    const message = draft.outgoing();
    mutate(() => onSend(message).then(() => draft.sent(message)));
  }

  function attach(event: Event, given: FileList | null | undefined): void {
    if (!given?.length) return;
    event.preventDefault();
    if (!isPending) draft.attach([...given]);
    if (picker.current) picker.current.value = "";
  }

  return (
    <form
      class="composer"
      onSubmit={send}
      onDragOver={(event) => event.preventDefault()}
      onDrop={(event) => attach(event, event.dataTransfer?.files)}
    >
      <Problem error={isAway(error) ? UNSURE : error} />
      {files.length > 0 && (
        <div class="row">
          {files.map((file, index) => (
            <span key={index} class="chip">
              <span class="clip">{file.name}</span>
              <IconButton icon={X} label={`Remove ${file.name}`} onClick={() => draft.detach(file)} />
            </span>
          ))}
        </div>
      )}
      <textarea
        ref={area}
        aria-label="Message"
        placeholder={onStop ? "Add to this turn…" : "Send a message…"}
        rows={2}
        value={text}
        readOnly={isPending}
        onInput={(event) => draft.setText(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && !event.shiftKey && !event.isComposing && send(event)}
        // A spreadsheet puts a picture of its cells beside their text.
        onPaste={(event) => event.clipboardData?.getData("text") || attach(event, event.clipboardData?.files)}
      />
      <div class="row">
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={(event) => attach(event, event.currentTarget.files)}
        />
        <IconButton icon={Paperclip} label="Attach files" onClick={() => picker.current?.click()} />
        <small class="grow clip">{note}</small>
        {onStop && (
          <Button icon={Square} onClick={onStop}>
            Stop
          </Button>
        )}
        <button
          type="submit"
          class="button primary icon"
          aria-label="Send"
          aria-busy={isPending}
          disabled={!text.trim()}
        >
          <ArrowUp aria-hidden />
        </button>
      </div>
    </form>
  );
}
