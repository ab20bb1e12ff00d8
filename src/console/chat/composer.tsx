import { ArrowUp, Paperclip, Square, X } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { useAction } from "../data/queries.ts";
import { useDraft } from "../data/use-draft.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { Problem } from "../ui/notice.tsx";

interface Props {
  /** What has been typed is kept under this, until it is sent. */
  draftKey: string;
  note?: string;
  onSend(text: string, files: File[]): Promise<void>;
  /** Present while a turn is under way. */
  onStop?(): Promise<unknown>;
}

export function Composer({ draftKey, note, onSend, onStop }: Props): VNode {
  const [text, setText] = useDraft(`message ${draftKey}`, "");
  const [files, setFiles] = useDraft<File[]>(`files ${draftKey}`, []);
  const { isPending, error, mutate } = useAction();
  const area = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  useEffect(() => area.current?.focus(), []);

  function send(event: Event): void {
    event.preventDefault();
    if (isPending || !text.trim()) return;
    mutate(async () => {
      await onSend(text.trim(), files);
      setText("");
      setFiles([]);
    });
  }

  function attach(event: Event, given: FileList | null | undefined): void {
    if (!given?.length) return;
    event.preventDefault();
    setFiles([...files, ...given]);
    if (picker.current) picker.current.value = "";
  }

  return (
    <form
      class="composer"
      onSubmit={send}
      onDragOver={(event) => event.preventDefault()}
      onDrop={(event) => attach(event, event.dataTransfer?.files)}
    >
      <Problem error={error} />
      {files.length > 0 && (
        <div class="row">
          {files.map((file, index) => (
            <span key={index} class="chip">
              <span class="clip">{file.name}</span>
              <IconButton
                icon={X}
                label={`Remove ${file.name}`}
                onClick={() => setFiles(files.toSpliced(index, 1))}
              />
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
        onInput={(event) => setText(event.currentTarget.value)}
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
