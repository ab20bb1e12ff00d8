// A message stays in its draft until the server has it. Its key stays with it, so that sending it again posts it once.

import type { ChatPart, Client } from "anyrt/client";
import { useEffect } from "preact/hooks";
import { randomKey } from "../data/random-key.ts";
import { useSession } from "../data/session.ts";
import type { StoredFile, TurnReport } from "../data/types.ts";
import { useDraft } from "../data/use-draft.ts";

export interface Outgoing {
  text: string;
  files: File[];
  key: string;
}

interface MessageDraft {
  text: string;
  files: File[];
  setText(text: string): void;
  attach(files: File[]): void;
  detach(file: File): void;
  /** The message as it is now, with the key of any earlier attempt. */
  outgoing(): Outgoing;
  /** Takes out what was sent. Another tab may have typed or attached more meanwhile, and that stays. */
  sent(message: Outgoing): void;
}

function markOf({ name, size, lastModified }: File): string {
  return `${size} ${lastModified} ${name}`;
}

/** `chat` is empty for a new one. */
export function useMessageDraft(chat: string): MessageDraft {
  const [{ text, key }, setTyped] = useDraft<{ text: string; key?: string }>(messageIn(chat), {
    text: "",
  });
  const [files, setFiles] = useDraft<File[]>(`files ${chat}`, []);

  function changeFiles(change: (old: File[]) => File[]): void {
    setFiles(change);
    // With other files it is another message.
    setTyped(({ text }) => ({ text }));
  }

  return {
    text,
    files,
    setText: (next) => setTyped(next ? { text: next, key } : { text: "" }),
    attach: (added) => changeFiles((old) => [...old, ...added]),
    detach: (file) => changeFiles((old) => old.filter((each) => each !== file)),
    outgoing() {
      const keyed = { text, key: key ?? randomKey() };
      setTyped(keyed);
      return { text: text.trim(), files, key: keyed.key };
    },
    sent(message) {
      setTyped(({ text: now }) => {
        const isAddedTo = now.trimStart().startsWith(message.text);
        return { text: isAddedTo ? now.trimStart().slice(message.text.length).trimStart() : now };
      });
      // A file that has been through another tab is a copy.
      const wasSent = (file: File): boolean => message.files.some((each) => markOf(each) === markOf(file));
      setFiles((now) => now.filter((file) => !wasSent(file)));
    },
  };
}

/** What the user wrote and attached, among the parts of a message. `files` are all that were sent in the chat. */
export function saidIn(parts: ChatPart[], files: StoredFile[]): { text: string; files: StoredFile[] } {
  const texts = parts.filter((part) => part.type === "text");
  return {
    text: texts.flatMap(({ note, text }) => (note ? [] : [text])).join("\n"),
    // The message has a note for each of its files, which tells the model how to read it.
    files: files.filter(({ name }) =>
      texts.some(({ note, text }) => note && text.includes(`chatFile(${JSON.stringify(name)})`)),
    ),
  };
}

export function isTooLong({ question, error }: TurnReport): boolean {
  return question !== undefined && error?.code === "context_overflow";
}

/** The name of the draft that has the id of the turn which this browser last started in a chat. */
export function startedTurn(chat: string): string {
  return `turn ${chat}`;
}

/** The name of the draft that has the text in a chat's box. */
export function messageIn(chat: string): string {
  return `message ${chat}`;
}

/** The name of the form whose parts are the edits of a chat's messages. */
export function editsIn(chat: string): string {
  return `edits ${chat}`;
}

export function chatDrafts(chat: string): string[] {
  return [messageIn(chat), `files ${chat}`, startedTurn(chat), `title ${chat}`, `form ${editsIn(chat)}`];
}

function download(client: Client, files: StoredFile[]): Promise<File[]> {
  return Promise.all(
    files.map(async (file) => new File([await client.file(file)], file.name, { type: file.type })),
  );
}

/** The server takes a message before it knows whether the model can. One that was too long goes back into the draft. */
export function useReturnedMessage(chat: string, latest: TurnReport | undefined, files: StoredFile[]): void {
  const { client } = useSession();
  const draft = useMessageDraft(chat);
  const [started, , forget] = useDraft(startedTurn(chat), "");
  useEffect(() => {
    if (latest?.runId !== started || !latest.endedAt) return;
    forget();
    const said = saidIn(latest.question ?? [], files);
    if (!isTooLong(latest) || draft.text.includes(said.text)) return;
    draft.setText([said.text, draft.text].filter(Boolean).join("\n\n"));
    // If this fails, the files are still shown with the message, to be saved from there.
    download(client, said.files).then(draft.attach, () => {});
  }, [latest, started]);
}
