import type { Client } from "anyrt/client";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { atFields, wrongField } from "../data/errors.ts";
import { useSession } from "../data/session.ts";
import { type Onto, useFormEdit } from "../data/use-form-edit.ts";
import { EditForm } from "../ui/edit-form.tsx";
import { ListField, TextField } from "../ui/fields.tsx";

interface Values {
  name?: string;
  hosts?: string[];
}

interface Props {
  /** The home, or a working space. */
  holder: Client;
  old?: { name: string; hosts: string[] };
  /** Of a new one. */
  name?: string;
  /** What a new one is for. */
  host?: string;
  onStored?(name: string): void;
  close(): void;
}

export function SecretForm({ holder, old, name: suggested, host, onStored, close }: Props): VNode {
  const { home, tell } = useSession();
  const { secrets } = holder;
  const stored: Values = old
    ? { name: old.name, hosts: old.hosts }
    : { name: suggested, hosts: host ? [host] : [] };
  const edit = useFormEdit(`secret ${holder === home} ${stored.name ?? ""} ${host ?? ""}`, stored);
  const [value, setValue] = useState("");

  async function save(onto: Onto<Values>): Promise<string> {
    const name = edit.value.name?.trim() ?? "";
    const now = (await secrets.list()).find((secret) => secret.name === name);
    if (now && !old)
      throw wrongField(
        "name",
        `There is a secret "${name}" already. Choose another name, or change that one.`,
      );
    const { hosts = [] } = onto(now ? { name, hosts: now.hosts } : stored);
    if (old && !value) await secrets.setHosts(name, hosts).catch(atFields({ secret_forbidden: "hosts" }));
    else await secrets.set(name, value.trim(), { hosts });
    tell(`${name} is stored.`);
    return name;
  }

  return (
    <EditForm edit={edit} submit="Store" onSave={save} onSaved={onStored} close={close}>
      {!old && <TextField label="Name" required isCode placeholder="my_api_key" {...edit.at("name")} />}
      <TextField
        name="value"
        label="Value"
        type="password"
        required={!old}
        hint={old && "Leave it empty to keep the one that is stored."}
        value={value}
        onChange={setValue}
      />
      <ListField
        label="Hosts"
        placeholder="api.example.com, *.example.org"
        hint="Where it may be sent, so each of them can read it. A host with no port means HTTPS. A key that only checks signatures needs none."
        {...edit.at("hosts")}
      />
    </EditForm>
  );
}
