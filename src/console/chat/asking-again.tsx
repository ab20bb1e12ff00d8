// A question is asked again in a fork of its chat, so the first answer stays where it was.

import { ApiError } from "anyrt/client";
import { Pencil, RefreshCw } from "lucide-preact";
import type { VNode } from "preact";
import { partOf } from "../data/drafts.ts";
import { browserZone } from "../data/format.ts";
import { useSession } from "../data/session.ts";
import type { StoredFile } from "../data/types.ts";
import { draftKey } from "../data/use-draft.ts";
import { useFormEdit } from "../data/use-form-edit.ts";
import { go } from "../shell/route.ts";
import { Button, DialogButton } from "../ui/button.tsx";
import { EditForm } from "../ui/edit-form.tsx";
import { TextField } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { freeName } from "./free-name.ts";
import { editsIn, messageIn, startedTurn } from "./sending.ts";

const WRITES_STAY =
  "What this turn wrote or sent stays, and the agent may do it a second time. You can undo its changes first.";

export interface Question {
  chat: string;
  /** Of its turn. */
  runId: string;
  text: string;
  files: StoredFile[];
  mayHaveWritten: boolean;
}

/** It is kept until the question is posted, so that another try after a lost reply makes no second fork. */
interface Attempt {
  name: string;
  /** A person asked it, and no trigger. */
  isOwn?: boolean;
}

/** Gives the new chat. With no `edited`, the question is as it was. An attempt is discarded with the draft `whole`. */
function useFork(
  { chat, runId, text, files }: Question,
  whole: string,
): (edited?: string) => Promise<string> {
  const session = useSession();
  const { client, drafts } = session;
  const place = draftKey(session, partOf(whole, `fork ${runId}`));

  async function fork(): Promise<Attempt> {
    const earlier = drafts.get(place) as Attempt | undefined;
    const attempt = earlier ?? { name: await freeName(client, chat.replace(/ \(\d+\)$/, "")) };
    drafts.set(place, attempt);
    try {
      const { question } = await client.chats.fork(chat, { name: attempt.name, before: runId });
      return { ...attempt, isOwn: question !== undefined };
    } catch (error) {
      if (!(error instanceof ApiError && error.code === "chat_exists")) throw error;
      if (earlier && (await client.chats.get(earlier.name, { limit: 1 })).forkedFrom === chat) return earlier;
      drafts.set(place, undefined);
      throw error;
    }
  }

  return async (edited) => {
    const attempt = await fork();
    const { name, isOwn } = attempt;
    drafts.set(place, attempt);
    if (edited !== undefined || isOwn) {
      const sent = await client.chats.send(name, edited ?? text, {
        files,
        key: runId,
        timezone: browserZone(),
      });
      drafts.set(draftKey(session, startedTurn(name)), sent.runId);
    } else {
      // The hosts in a person's message are trusted, so a trigger's words wait in the box for one to send them.
      drafts.set(draftKey(session, messageIn(name)), { text });
    }
    drafts.set(place, undefined);
    return name;
  };
}

export function EditQuestion({ question }: { question: Question }): VNode {
  return (
    <DialogButton
      look="quiet"
      icon={Pencil}
      title="Edit the message"
      isWide
      content={(close) => <QuestionForm question={question} close={close} />}
    >
      Edit
    </DialogButton>
  );
}

function QuestionForm({ question, close }: { question: Question; close(): void }): VNode {
  const { chat, runId, text, files, mayHaveWritten } = question;
  const edit = useFormEdit<{ text?: string }>(partOf(editsIn(chat), runId), { text });
  const fork = useFork(question, edit.draft);
  const attached = files.length > 0 ? ` It is sent with ${files.map(({ name }) => name).join(", ")}.` : "";
  return (
    <EditForm
      edit={edit}
      submit="Ask in a new chat"
      onSave={() => fork(edit.value.text?.trim() ?? "")}
      onSaved={(name) => go("chats", "open", name)}
      close={close}
    >
      <TextField
        label="Your message"
        required
        rows={6}
        hint={`The new chat has all that came before this message, and this chat stays as it is.${attached}`}
        {...edit.at("text")}
      />
      {mayHaveWritten && <Notice tone="wait">{WRITES_STAY}</Notice>}
    </EditForm>
  );
}

export function AskAgain({ question }: { question: Question }): VNode {
  const { refresh } = useSession();
  const fork = useFork(question, `form ${editsIn(question.chat)}`);

  async function ask(): Promise<void> {
    go("chats", "open", await fork());
    refresh();
  }

  if (!question.mayHaveWritten)
    return (
      <Button look="quiet" icon={RefreshCw} onClick={ask}>
        Ask again
      </Button>
    );
  return (
    <DialogButton
      look="quiet"
      icon={RefreshCw}
      title="Ask again?"
      content={(close) => (
        <Form submit="Ask in a new chat" onSubmit={ask} onCancel={close}>
          <p>{WRITES_STAY}</p>
        </Form>
      )}
    >
      Ask again
    </DialogButton>
  );
}
