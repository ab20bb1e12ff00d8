// Tools of an MCP server.

import { useQuery } from "@tanstack/preact-query";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { counted, hasWords } from "../../data/format.ts";
import { useSession } from "../../data/session.ts";
import { Code } from "../../ui/code.tsx";
import { CheckField, namedOptions, SearchBox, SelectField } from "../../ui/fields.tsx";
import { Form } from "../../ui/form.tsx";
import { Show } from "../../ui/notice.tsx";
import { replacing, type ToolEntry } from "../definition.ts";
import { type FieldsProps, freeName, type PickerProps } from "./parts.ts";

const EXAMPLE = `mcpServers:
  linear: { url: "https://mcp.linear.app/mcp" }`;

const SCOPES: [boolean, string][] = [
  [false, "Those that I choose"],
  [true, "All, and those that it adds later"],
];

export function ConnectorPicker(props: PickerProps): VNode {
  const { client } = useSession();
  const loaded = useQuery({ queryKey: ["mcp servers"], queryFn: () => client.mcpServers.list() });
  return (
    <Show loaded={loaded}>
      {(servers) =>
        servers.length > 0 ? (
          <Choice {...props} servers={servers.map(({ name }) => name)} />
        ) : (
          <>
            <p>
              No MCP server is set up. Add one to <code>anyrt.yaml</code>, and start the server again. If it
              needs you to sign in, run <code>anyrt connect NAME</code>.
            </p>
            <Code text={EXAMPLE} language="yaml" />
          </>
        )
      }
    </Show>
  );
}

/** Each chosen tool becomes an entry, so that each has its own approval and fixed arguments. */
function Choice({ agent, servers, close }: PickerProps & { servers: string[] }): VNode {
  const [server, setServer] = useState(servers.length === 1 ? servers[0] : undefined);
  const [isAll, setAll] = useState(false);
  const [chosen, setChosen] = useState<string[]>([]);
  const [needsApproval, setNeedsApproval] = useState(false);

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
        <SelectField
          label="Server"
          required
          options={namedOptions("Choose…", servers)}
          value={server}
          onChange={(name) => {
            setServer(name);
            setChosen([]);
          }}
        />
        <SelectField label="Tools" options={SCOPES} value={isAll} onChange={setAll} />
      </div>
      {server && !isAll && <ToolChecks server={server} value={chosen} onChange={setChosen} />}
      <CheckField
        label="Require Approval"
        hint="Each call waits for a person."
        value={needsApproval}
        onChange={setNeedsApproval}
      />
    </Form>
  );
}

function ToolChecks({
  server,
  value,
  onChange,
}: {
  server: string;
  value: string[];
  onChange(names: string[]): void;
}): VNode {
  const { client } = useSession();
  const tools = useQuery({
    queryKey: ["mcp tools", server],
    queryFn: () => client.mcpServers.tools(server),
    staleTime: "static",
  });
  const [search, setSearch] = useState("");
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
