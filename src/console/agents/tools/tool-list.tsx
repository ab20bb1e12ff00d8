import { keepPreviousData, useQuery } from "@tanstack/preact-query";
import { Pencil, Play, Plus, Wrench } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { withValue } from "../../data/bindings.ts";
import { useAction } from "../../data/queries.ts";
import { useSession } from "../../data/session.ts";
import type { ToolSummary } from "../../data/types.ts";
import { href, withParams } from "../../shell/route.ts";
import { DialogButton } from "../../ui/button.tsx";
import { DeleteButton } from "../../ui/delete-button.tsx";
import { CheckField } from "../../ui/fields.tsx";
import { Heading } from "../../ui/layout.tsx";
import { Badge, Empty, Notice, Problem } from "../../ui/notice.tsx";
import { changing, type OpenAgent, replacing, type ToolEntry } from "../definition.ts";
import { AppButtons } from "./app.tsx";
import { kindOf, targetOf } from "./kinds.ts";
import { AddTool, ToolForm } from "./tool-form.tsx";
import { TryTool } from "./try-tool.tsx";

export function ToolList({ agent }: { agent: OpenAgent }): VNode {
  const { client } = useSession();
  const { definition, source } = agent;
  const entries = definition.tools ?? [];
  const { data: tools } = useQuery({
    queryKey: ["tools", definition.name, source],
    queryFn: () => client.agents.tools(definition.name),
    staleTime: "static",
    placeholderData: keepPreviousData,
  });
  const { data: faults = [] } = useQuery({
    queryKey: ["tool faults", definition.name],
    queryFn: () => client.agents.faults(definition.name),
  });
  const byEntry = Map.groupBy(tools ?? [], ({ entry }) => entry);
  return (
    <>
      <Heading
        title="Tools"
        about={
          <>
            Its cells call them as methods of <code>use("tools@v1")</code>.
          </>
        }
      >
        <DialogButton
          look="primary"
          icon={Plus}
          title="Add a tool"
          isWide
          content={(close) => <AddTool agent={agent} close={close} />}
        >
          Add Tool
        </DialogButton>
      </Heading>
      {entries.length === 0 && (
        <Empty icon={Wrench} title="No tools yet">
          Add one to let this agent call an API, a program, a connector or another agent.
        </Empty>
      )}
      {entries.map((entry) => (
        <ToolCard
          key={entry.name}
          agent={agent}
          entry={entry}
          tools={byEntry.get(entry.name) ?? []}
          faults={faults.filter((fault) => fault.entry === entry.name).map(({ message }) => message)}
        />
      ))}
    </>
  );
}

interface CardProps {
  agent: OpenAgent;
  entry: ToolEntry;
  /** Those that the entry declares. */
  tools: ToolSummary[];
  /** Why its calls would fail. */
  faults: string[];
}

function ToolCard({ agent, entry, tools, faults }: CardProps): VNode {
  const { name } = entry;
  const { icon: Icon, label } = kindOf(entry);
  const listed = tools.length > 1 ? `${tools.length} tools` : tools[0]?.description;
  const description = faults.length > 0 ? entry.description : (listed ?? entry.description);
  const target = targetOf(entry);
  return (
    <section class="card tool" aria-label={name}>
      <Icon aria-hidden />
      <header class="row">
        <h3 class="mono">{name}</h3>
        <Badge>{label}</Badge>
        {faults.length > 0 && <Badge tone="bad">Broken</Badge>}
        <span class="grow" />
        <DialogButton
          look="icon"
          icon={Pencil}
          label={`Edit ${name}`}
          title={`Edit ${name}`}
          isWide
          content={(close) => <ToolForm agent={agent} initial={entry} close={close} />}
        />
        <DeleteButton name={name} onDelete={() => agent.change(replacing("tools", name, []))}>
          The agent will no longer have it, in chats that are under way too.
        </DeleteButton>
      </header>
      {description && <p>{description.split("\n", 1)[0]}</p>}
      {target && <code class="clip muted">{target}</code>}
      {faults.map((fault) => (
        <Fault key={fault} text={fault} />
      ))}
      <footer class="row">
        <DialogButton
          icon={Play}
          title={`Try ${name}`}
          isWide
          disabled={tools.length === 0}
          content={() => <TryTool definition={agent.definition} tools={tools} />}
        >
          Try
        </DialogButton>
        {entry.type === "app" && <AppButtons agent={agent} entry={entry} />}
        <span class="grow" />
        <Approval agent={agent} entry={entry} />
      </footer>
    </section>
  );
}

function Fault({ text }: { text: string }): VNode {
  const [, secret, problem] = /^The secret "(.+?)" (is not set|may not)/.exec(text) ?? [];
  const secrets = withParams(href("secrets"), { add: problem === "is not set" ? secret : undefined });
  return (
    <Notice tone="bad">
      {text} {secret && <a href={secrets}>Open Secrets</a>}
      {text.startsWith("There is no MCP server") && <a href={href("settings", "servers")}>Add the server</a>}
    </Notice>
  );
}

function Approval({ agent, entry }: Pick<CardProps, "agent" | "entry">): VNode {
  const { error, mutate } = useAction();
  const stored = Boolean(entry.require_approval);
  const [wanted, setWanted] = useState(stored);
  useEffect(() => setWanted(stored), [stored]);

  function set(isOn: boolean): void {
    setWanted(isOn);
    const ticked = (tool: ToolEntry): ToolEntry =>
      withValue(tool, ["require_approval"], isOn || undefined) as ToolEntry;
    mutate(() => agent.change(changing("tools", entry.name, ticked)));
  }
  return (
    <>
      <CheckField label="Require Approval" value={error ? stored : wanted} onChange={set} />
      <Problem error={error} />
    </>
  );
}
