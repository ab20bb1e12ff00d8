import { Plus, Trash2 } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { atFields, wrongField } from "../data/errors.ts";
import { useSession } from "../data/session.ts";
import { useFormEdit } from "../data/use-form-edit.ts";
import { go } from "../shell/route.ts";
import { DialogButton } from "../ui/button.tsx";
import { EditForm } from "../ui/edit-form.tsx";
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
  const { client, workspace } = useSession();
  const edit = useFormEdit<{ name?: string }>("new space", {});
  const create = (): Promise<{ name: string }> =>
    client.spaces
      .create(edit.value.name?.trim() ?? "")
      .catch(atFields({ invalid_name: "name", read_only: "name" }));
  return (
    <EditForm
      edit={edit}
      submit="Create"
      onSave={create}
      onSaved={({ name }) => go("spaces", name)}
      close={close}
    >
      <TextField
        label="Name"
        required
        isCode
        placeholder="recipes"
        hint={`It has types and objects of its own, and belongs to ${workspace}.`}
        {...edit.at("name")}
      />
    </EditForm>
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
