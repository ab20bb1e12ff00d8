import { useQuery } from "@tanstack/preact-query";
import { Bot, Plus } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { stringify } from "yaml";
import { binderOf } from "../data/bindings.ts";
import { counted } from "../data/format.ts";
import { useSession } from "../data/session.ts";
import { go, href } from "../shell/route.ts";
import { DialogButton } from "../ui/button.tsx";
import { TextField } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";
import { ListItem, type SectionProps, Split } from "../ui/layout.tsx";
import { Empty, Show } from "../ui/notice.tsx";
import { AgentPage } from "./agent-page.tsx";
import { withoutLines } from "./faults.ts";

export function AgentsPage({ path: [name, tab] }: SectionProps): VNode {
  const { client, isOwner } = useSession();
  const agents = useQuery({ queryKey: ["agents"], queryFn: () => client.agents.list() });
  const opener = {
    icon: Plus,
    title: "New agent",
    content: (close: () => void) => <NewAgent close={close} />,
  };
  const isEmpty = agents.data?.length === 0;

  const list = (
    <Show loaded={agents}>
      {(all) =>
        all.map((agent) => (
          <ListItem
            key={agent.name}
            to={isOwner ? href("agents", agent.name) : href("chats", "new", agent.name)}
            isCurrent={agent.name === name}
            title={agent.name}
            about={agent.description || counted(agent.tools.length, "tool")}
          />
        ))
      }
    </Show>
  );
  return (
    <Split
      title="Agents"
      action={isOwner && !isEmpty && <DialogButton {...opener} look="icon" label="New agent" />}
      list={list}
      isOpen={name !== undefined || isEmpty}
    >
      {name !== undefined && <AgentPage key={name} name={name} tab={tab} />}
      {name === undefined && agents.data && (
        <Empty
          icon={Bot}
          title={isEmpty ? "No agents yet" : "Pick an agent"}
          action={
            isOwner &&
            isEmpty && (
              <DialogButton {...opener} look="primary">
                New agent
              </DialogButton>
            )
          }
        >
          An agent has instructions and tools of its own, and reaches only what you give it. A chat that names
          none has the default agent, which reaches all of the working space.
        </Empty>
      )}
    </Split>
  );
}

function NewAgent({ close }: { close(): void }): VNode {
  const { client, refresh } = useSession();
  const [draft, setDraft] = useState<{ name?: string }>({});
  const at = binderOf(draft, setDraft);

  async function create(): Promise<void> {
    const { name: typed = "", ...rest } = draft;
    const name = typed.trim();
    const source = stringify({ name, ...rest }, { lineWidth: 0 });
    await client.agents.add(source, { baseRevision: 0 }).catch(withoutLines);
    refresh();
    close();
    go("agents", name);
  }

  return (
    <Form submit="Create" onSubmit={create} onCancel={close}>
      <TextField label="Name" required isCode placeholder="support, or shop/support" {...at("name")} />
      <TextField
        label="Instructions"
        rows={5}
        placeholder="Help with orders. Ask before you refund."
        {...at("instructions")}
      />
    </Form>
  );
}
