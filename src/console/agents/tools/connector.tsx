// Tools of an MCP server.

import { useQuery } from "@tanstack/preact-query";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Binding } from "../../data/bindings.ts";
import { counted, hasWords } from "../../data/format.ts";
import { useSession } from "../../data/session.ts";
import { explained } from "../../data/wording.ts";
import { AddServer, ChangeServer } from "../../settings/server-form.tsx";
import { SignInButton } from "../../settings/server-sign-in.tsx";
import { Button, DialogButton } from "../../ui/button.tsx";
import { CheckField, namedOptions, SearchBox, SelectField } from "../../ui/fields.tsx";
import { Form } from "../../ui/form.tsx";
import { Notice, Show } from "../../ui/notice.tsx";
import { replacing, type ToolEntry } from "../definition.ts";
import { type FieldsProps, freeName, type PickerProps } from "./parts.ts";

const SCOPES: [boolean, string][] = [
  [false, "Those that I choose"],
  [true, "All, and those that it adds later"],
];

export function ConnectorPicker(props: PickerProps): VNode {
  const { client } = useSession();
  const loaded = useQuery({ queryKey: ["mcp servers"], queryFn: () => client.mcpServers.list() });
  return (
    <Show loaded={loaded}>
      {(servers) => <Choice {...props} servers={servers.map(({ name }) => name)} />}
    </Show>
  );
}

/** Each chosen tool becomes an entry, so that each has its own approval and fixed arguments. */
function Choice({ agent, servers, close }: PickerProps & { servers: string[] }): VNode {
  const [server, setServer] = useState(servers.length === 1 ? servers[0] : undefined);
  const [isAll, setAll] = useState(false);
  const [chosen, setChosen] = useState<string[]>([]);
  const [needsApproval, setNeedsApproval] = useState(false);

  function choose(name: string | undefined): void {
    setServer(name);
    setChosen([]);
  }

  async function add(): Promise<void> {
    if (!isAll && chosen.length === 0) throw new Error("Tick the tools that the agent is to have.");
    const entries: ToolEntry[] = [];
    for (const tool of isAll ? [undefined] : chosen) {
      const name = freeName(tool ?? String(server), [...(agent.definition.tools ?? []), ...entries]);
      entries.push({
        name,
        type: "mcp",
        require_approval: needsApproval || undefined,
        mcp: { server, tool_name: tool },
      });
    }
    await agent.change(replacing("tools", undefined, entries));
    close();
  }

  return (
    <Form
      submit={isAll || chosen.length === 0 ? "Add" : `Add ${counted(chosen.length, "tool")}`}
      onSubmit={add}
      onCancel={close}
    >
      <div class="fields">
        <div class="with-button">
          <SelectField
            label="Server"
            required
            options={namedOptions(servers.length > 0 ? "Choose…" : "None yet", servers)}
            value={server}
            onChange={choose}
          />
          <AddServer onStored={choose} />
        </div>
        <SelectField label="Tools" options={SCOPES} value={isAll} onChange={setAll} />
      </div>
      {server && (
        <ToolChecks key={server} server={server} isAll={isAll} value={chosen} onChange={setChosen} />
      )}
      <CheckField
        label="Require Approval"
        hint="Each call waits for a person."
        value={needsApproval}
        onChange={setNeedsApproval}
      />
    </Form>
  );
}

interface ChecksProps extends Binding<string[]> {
  server: string;
  /** Nothing is to be chosen, and it only says whether the server answers. */
  isAll?: boolean;
}

function ToolChecks({ server, isAll, value, onChange }: ChecksProps): VNode {
  const { client } = useSession();
  const tools = useQuery({
    queryKey: ["mcp tools", server],
    queryFn: () => client.mcpServers.tools(server),
    staleTime: "static",
  });
  const [search, setSearch] = useState("");
  const askAgain = (): unknown => tools.refetch();
  if (tools.error)
    return (
      <>
        <Notice tone="wait">{explained(tools.error).text}</Notice>
        <div class="row">
          <SignInButton server={server} onSignedIn={askAgain} />
          <DialogButton
            title={`Edit ${server}`}
            isWide
            content={(close) => <ChangeServer name={server} close={close} />}
          >
            Edit the server
          </DialogButton>
          <Button onClick={askAgain}>Try again</Button>
        </div>
      </>
    );
  if (isAll)
    return (
      <Show loaded={tools}>{(all) => <p class="muted">It has {counted(all.length, "tool")} now.</p>}</Show>
    );
  return (
    <fieldset>
      <legend>Tools of {server}</legend>
      <SearchBox label="Filter the tools" value={search} onChange={setSearch} />
      <Show loaded={tools}>
        {(all) => (
          <div class="picks checks">
            {all
              .filter(({ name, description }) => hasWords(`${name} ${description}`, search))
              .map(({ name, description, readOnly }) => (
                <CheckField
                  key={name}
                  label={name}
                  hint={`${readOnly ? "Reads" : "Writes"}. ${description.split("\n", 1)[0]}`}
                  value={value.includes(name)}
                  onChange={(isOn) =>
                    onChange(isOn ? [...value, name] : value.filter((each) => each !== name))
                  }
                />
              ))}
          </div>
        )}
      </Show>
    </fieldset>
  );
}

/** Only an entry that lists its tools has anything more to change. */
export function ConnectorFields({ at }: FieldsProps): VNode | null {
  const tools = at<string[] | undefined>("mcp", "tools");
  if (!tools.value) return null;
  return (
    <ToolChecks server={at<string>("mcp", "server").value} value={tools.value} onChange={tools.onChange} />
  );
}
