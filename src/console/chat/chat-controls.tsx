import type { Client } from "anyrt/client";
import { Pencil } from "lucide-preact";
import type { VNode } from "preact";
import { useSession } from "../data/session.ts";
import type { Reply } from "../data/types.ts";
import { useDraft } from "../data/use-draft.ts";
import { href } from "../shell/route.ts";
import { DialogButton } from "../ui/button.tsx";
import { DeleteButton } from "../ui/delete-button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { TextField } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";

export type Remains = Reply<Client["chats"]["delete"]>;

interface Props {
  name: string;
  title: string | undefined;
  onRenamed(): void;
  onDeleted(remains: Remains): void;
}

export function ChatControls({ name, title, onRenamed, onDeleted }: Props): VNode {
  const { client } = useSession();
  const label = title ?? name;
  return (
    <>
      <DialogButton
        look="icon"
        icon={Pencil}
        label={`Rename ${label}`}
        title={`Rename ${label}`}
        content={(close) => (
          <TitleForm
            chat={name}
            title={title}
            onSubmit={(typed) => client.chats.rename(name, typed).then(close).then(onRenamed)}
            onCancel={close}
          />
        )}
      />
      <DeleteButton name={label} onDelete={() => client.chats.delete(name).then(onDeleted)}>
        It is erased for good, with its variables, traces and files. Memories that came from it stay.
      </DeleteButton>
    </>
  );
}

function TitleForm(props: {
  chat: string;
  title?: string;
  onSubmit(title: string): Promise<void>;
  onCancel(): void;
}): VNode {
  const [typed, setTyped, discard] = useDraft(`title ${props.chat}`, props.title ?? "");
  function cancel(): void {
    discard();
    props.onCancel();
  }
  return (
    <Form submit="Rename" onSubmit={() => props.onSubmit(typed).then(discard)} onCancel={cancel}>
      <TextField name="title" label="Title" value={typed} onChange={setTyped} />
    </Form>
  );
}

/** What a deleted chat has left. */
export function RemainsDialog({ remains, onClose }: { remains: Remains; onClose(): void }): VNode {
  const { memories, triggers } = remains;
  return (
    <Dialog title="The chat is deleted" onClose={onClose}>
      {memories.length > 0 && <p>These memories came from it. They stay until you delete them.</p>}
      {memories.map(({ id, space, text }) => (
        <a key={id} class="card" href={href("spaces", space, "memories")}>
          {text}
        </a>
      ))}
      {triggers.length > 0 && (
        <p>These triggers speak in it, and will make it again: {triggers.join(", ")}.</p>
      )}
    </Dialog>
  );
}
