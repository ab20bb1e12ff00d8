import { keepPreviousData, useQuery } from "@tanstack/preact-query";
import { MessageSquare } from "lucide-preact";
import pLimit from "p-limit";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { isConflict } from "../data/errors.ts";
import { useSession } from "../data/session.ts";
import { explained } from "../data/wording.ts";
import { PromptView } from "../programs/prompt.tsx";
import { go, href } from "../shell/route.ts";
import { DeleteButton } from "../ui/delete-button.tsx";
import { Dependents } from "../ui/dependents.tsx";
import { Page, Tabs } from "../ui/layout.tsx";
import { Fix, Notice, Show } from "../ui/notice.tsx";
import { SourceForm } from "../ui/source-form.tsx";
import { ContextFields } from "./context-fields.tsx";
import {
  type Definition,
  definitionIn,
  type Edit,
  nameIn,
  type OpenAgent,
  rewritten,
  withFilesOf,
} from "./definition.ts";
import { withoutLines, wordsOf } from "./faults.ts";
import { AgentSettings } from "./settings.tsx";
import { ToolList } from "./tools/tool-list.tsx";

const TABS = { tools: "Tools", settings: "Settings", prompt: "Prompt", source: "Source" };

export function AgentPage({ name, tab = "tools" }: { name: string; tab?: string }): VNode {
  const { client, refresh, tell } = useSession();
  const loaded = useQuery({
    queryKey: ["agent", name, tab],
    async queryFn() {
      const { source, revision } = await client.agents.get(name);
      return { source, revision, definition: definitionIn(source) };
    },
    placeholderData: keepPreviousData,
  });
  const [warnings, setWarnings] = useState<string[]>([]);
  // A change reads the definition and writes all of it back, so of two at once one would have to start again.
  const [inTurn] = useState(() => pLimit(1));

  async function store(source: string, baseRevision: number): Promise<void> {
    const report = await client.agents.add(source, { file: name, baseRevision }).finally(refresh);
    setWarnings([...new Set(report.warnings.map(wordsOf))]);
    tell(`${name} is saved.`);
  }

  async function rewrite(edit: Edit): Promise<void> {
    const { source, definition, revision } = await client.agents.get(name);
    const next = rewritten(source, (written) => withFilesOf(definition as Definition, edit(written)));
    await store(next, revision).catch((error: unknown) =>
      isConflict(error) ? rewrite(edit) : withoutLines(error),
    );
  }

  async function replace(source: string): Promise<void> {
    const named = nameIn(source);
    if (typeof named === "string" && named !== name)
      throw new Error(`This is ${name}, and the text names ${named}. Create that agent, and paste it there.`);
    await store(source, loaded.data?.revision ?? 0);
  }

  const change = (edit: Edit): Promise<void> => inTurn(rewrite, edit);

  async function remove(): Promise<void> {
    await client.agents.remove(name);
    refresh();
    go("agents");
  }

  const actions = loaded.data && (
    <>
      <a class="button" href={href("chats", "new", name)}>
        <MessageSquare aria-hidden />
        Chat
      </a>
      <DeleteButton
        name={name}
        dependents={<Dependents of={`agent ${name}`} load={() => client.dependents("agent", name)} />}
        onDelete={remove}
      >
        Its chats stay, and cannot go on. What it is doing now stops with an error.
      </DeleteButton>
    </>
  );
  return (
    <Page
      title={name}
      about={loaded.data?.definition.description}
      actions={actions}
      back={href("agents")}
      isNarrow
    >
      <Tabs
        tabs={Object.entries(TABS).map(([id, label]) => [label, href("agents", name, id)])}
        current={href("agents", name, tab)}
      />
      {warnings.map(explained).map(({ text, fix }, index) => (
        <Notice key={index} tone="wait">
          {text} <Fix fix={fix} />
        </Notice>
      ))}
      <Show loaded={loaded}>{(stored) => <Tab tab={tab} agent={{ ...stored, change, replace }} />}</Show>
    </Page>
  );
}

function Tab({ tab, agent }: { tab: string; agent: OpenAgent }): VNode {
  const { source, definition, replace } = agent;
  if (tab === "settings") return <AgentSettings agent={agent} />;
  if (tab === "prompt") return <PromptView agent={definition.name} />;
  if (tab === "source")
    return <SourceForm of={`agent ${definition.name}`} language="yaml" source={source} onSave={replace} />;
  return (
    <>
      <ToolList agent={agent} />
      <ContextFields agent={agent} />
    </>
  );
}
