import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useSession } from "../data/session.ts";
import { ListField, TextField } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";

interface Props {
  old?: { name: string; hosts: string[] };
  /** Of a new one. */
  name?: string;
  /** What a new one is for. */
  host?: string;
  onStored?(name: string): void;
  close(): void;
}

export function SecretForm({ old, name: suggested = "", host, onStored, close }: Props): VNode {
  const { home, refresh, tell } = useSession();
  const [name, setName] = useState(old?.name ?? suggested);
  const [value, setValue] = useState("");
  const [hosts, setHosts] = useState(host ? [host] : old?.hosts);

  async function save(): Promise<void> {
    const wanted = name.trim();
    if (!old && (await home.secrets.list()).some((secret) => secret.name === wanted))
      throw new Error(
        `There is a secret "${wanted}" already. Choose another name, or replace it under Secrets.`,
      );
    await home.secrets.set(wanted, value.trim(), { hosts: hosts ?? [] });
    tell(`${wanted} is stored.`);
    onStored?.(wanted);
    refresh();
    close();
  }

  return (
    <Form submit="Store" onSubmit={save} onCancel={close}>
      {!old && (
        <TextField
          name="name"
          label="Name"
          required
          isCode
          placeholder="my_api_key"
          value={name}
          onChange={setName}
        />
      )}
      <TextField name="value" label="Value" type="password" required value={value} onChange={setValue} />
      <ListField
        name="hosts"
        label="Hosts"
        placeholder="api.example.com, *.example.org"
        hint="Where it may be sent. A host with no port means HTTPS. A key that only checks signatures needs none."
        value={hosts}
        onChange={setHosts}
      />
    </Form>
  );
}
