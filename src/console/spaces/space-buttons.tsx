import { Plus, Trash2 } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { atFields, wrongField } from "../data/errors.ts";
import { useSession } from "../data/session.ts";
import { go } from "../shell/route.ts";
import { DialogButton } from "../ui/button.tsx";
import { TextField } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";

export function NewSpace(): VNode {
  return (
    <DialogButton
      look="icon"
      icon={Plus}
      label="New space"
      title="New space"
      content={(close) => <SpaceForm close={close} />}
    />
  );
}

function SpaceForm({ close }: { close(): void }): VNode {
  const { client, workspace, refresh } = useSession();
  const [name, setName] = useState("");

  async function create(): Promise<void> {
    const space = await client.spaces
      .create(name.trim())
      .catch(atFields({ invalid_name: "name", read_only: "name" }));
    refresh();
    close();
    go("spaces", space.name);
  }

  return (
    <Form submit="Create" onSubmit={create} onCancel={close}>
      <TextField
        name="name"
        label="Name"
        required
        isCode
        placeholder="recipes"
        hint={`It has types and objects of its own, and belongs to ${workspace}.`}
        value={name}
        onChange={setName}
      />
    </Form>
  );
}

export function DeleteSpace({ name }: { name: string }): VNode {
  return (
    <DialogButton
      look="icon"
      icon={Trash2}
      label={`Delete the space ${name}`}
      title={`Delete the space ${name}?`}
      content={(close) => <DeleteForm name={name} close={close} />}
    />
  );
}

function DeleteForm({ name, close }: { name: string; close(): void }): VNode {
  const { client, workspace, refresh } = useSession();
  const [typed, setTyped] = useState("");

  async function remove(): Promise<void> {
    if (typed.trim() !== name) throw wrongField("name", `Type "${name}" to delete it.`);
    await client.removeSpace(`${workspace}/${name}`);
    go("spaces");
    refresh();
  }

  return (
    <Form submit="Delete" isDangerous onSubmit={remove} onCancel={close}>
      <p>All of its objects, files and memories are erased for good. Nothing can restore them.</p>
      <TextField name="name" label="Its name, to confirm" required isCode value={typed} onChange={setTyped} />
    </Form>
  );
}
