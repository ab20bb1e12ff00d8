import { useQuery } from "@tanstack/preact-query";
import { Plus, X } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { type Binding, binderOf } from "../data/bindings.ts";
import { wrongField } from "../data/errors.ts";
import { useSession } from "../data/session.ts";
import { Button, DialogButton, IconButton } from "../ui/button.tsx";
import { Conflict } from "../ui/conflict.tsx";
import { TextField } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";
import { Show } from "../ui/notice.tsx";
import { SecretField } from "./secret-field.tsx";
import {
  type Clash,
  changesTo,
  clashOf,
  type Header,
  type Settings,
  textsOf,
  useServerDraft,
} from "./server-values.ts";

interface Props {
  old?: Settings & { name: string };
  onStored?(name: string): void;
  close(): void;
}

export function AddServer({ onStored }: Pick<Props, "onStored">): VNode {
  return (
    <DialogButton
      icon={Plus}
      title="Add an MCP server"
      isWide
      content={(close) => <ServerForm onStored={onStored} close={close} />}
    >
      Add server
    </DialogButton>
  );
}

export function ChangeServer({ name, close }: { name: string; close(): void }): VNode {
  const { home } = useSession();
  const loaded = useQuery({
    queryKey: ["mcp server", name],
    queryFn: () => home.mcpServers.get(name),
    staleTime: "static",
  });
  return (
    <Show loaded={loaded}>{(settings) => <ServerForm old={{ name, ...settings }} close={close} />}</Show>
  );
}

function ServerForm({ old, onStored, close }: Props): VNode {
  const { home, refresh, tell } = useSession();
  const { mcpServers } = home;
  const { base, values, set, discard } = useServerDraft(old);
  const at = binderOf(values, set);
  const [clash, setClash] = useState<Clash>();

  function end(): void {
    discard();
    close();
  }

  async function save(isOverwriting: boolean = false): Promise<void> {
    const name = values.name?.trim() ?? "";
    if (base) {
      const changes = changesTo(base, values);
      const found = isOverwriting ? undefined : clashOf(changes, base, await mcpServers.get(name));
      setClash(found);
      if (found) return;
      await mcpServers.update(name, changes);
    } else {
      if ((await mcpServers.list()).some((server) => server.name === name))
        throw wrongField("name", `There is a server "${name}" already. Choose another name.`);
      const headers =
        values.headers.length > 0 ? (textsOf(values.headers) as Record<string, string>) : undefined;
      await mcpServers.set(name, { url: values.url?.trim(), headers, oauth: values.oauth });
    }
    tell(`${name} is saved in anyrt.yaml.`);
    refresh();
    end();
    onStored?.(name);
  }

  const isUrlHidden = old !== undefined && old.url === undefined;
  return (
    <Form submit={old ? "Save" : "Add the server"} onSubmit={save} onCancel={end}>
      {!old && <TextField label="Name" required isCode placeholder="linear" {...at("name")} />}
      <TextField
        label="Address"
        type="url"
        required={!isUrlHidden}
        isCode
        placeholder={isUrlHidden ? old.host : "https://mcp.linear.app/mcp"}
        hint={
          isUrlHidden
            ? "It may hold a key, so it is not shown. Leave this empty to keep it."
            : "A server that is a command on this machine can only be added in anyrt.yaml."
        }
        {...at("url")}
      />
      <Headers url={values.url ?? (old?.host && `https://${old.host}`)} {...at("headers")} />
      <details open={old?.oauth !== undefined}>
        <summary>An OAuth client of your own</summary>
        <div class="fields">
          <TextField label="Client ID" isCode hint="Most servers need none." {...at("oauth", "clientId")} />
          <SecretField label="Client secret" {...at("oauth", "secret")} />
        </div>
      </details>
      {clash && <Conflict {...clash} onKeepMine={() => save(true)} onTakeTheirs={end} />}
    </Form>
  );
}

function Headers({ url, value, onChange }: Binding<Header[]> & { url?: string }): VNode {
  const first = value.length === 0 && { name: "Authorization", text: "Bearer" };
  const keys = value.map(({ name }) => name?.trim().toLowerCase());
  return (
    <fieldset>
      <legend>Headers</legend>
      <small>For a server that takes a key. If it has a sign-in, add none, and sign in afterwards.</small>
      {value.map((header, index) => {
        const at = binderOf(header, (next) => onChange(value.with(index, next)));
        return (
          <div key={index} class="header-row">
            <TextField
              label="Header"
              required
              isCode
              fault={keys.indexOf(keys[index]) < index ? "There is such a header already." : undefined}
              {...at("name")}
              name={`headers.${header.name?.trim()}`}
              onChange={(name) => onChange(value.with(index, { ...header, name, isHidden: false }))}
            />
            <TextField
              label={header.secret ? "Prefix" : "Text"}
              required={!header.secret && !header.isHidden}
              isCode
              placeholder={header.isHidden && !header.secret ? "Kept" : undefined}
              {...at("text")}
            />
            <SecretField label="Secret" url={url} {...at("secret")} />
            <IconButton
              icon={X}
              label={`Remove header ${index + 1}`}
              onClick={() => onChange(value.toSpliced(index, 1))}
            />
          </div>
        );
      })}
      <div class="row">
        <Button icon={Plus} onClick={() => onChange([...value, first || {}])}>
          Add header
        </Button>
      </div>
    </fieldset>
  );
}
