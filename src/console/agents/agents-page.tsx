import { useQuery } from "@tanstack/preact-query";
import { Bot, Plus } from "lucide-preact";
import type { VNode } from "preact";
import { stringify } from "yaml";
import { atFields } from "../data/errors.ts";
import { counted } from "../data/format.ts";
import { useSession } from "../data/session.ts";
import { useFormEdit } from "../data/use-form-edit.ts";
import { go, href } from "../shell/route.ts";
import { DialogButton } from "../ui/button.tsx";
import { EditForm } from "../ui/edit-form.tsx";
import { TextField } from "../ui/fields.tsx";
import { ListItem, type SectionProps, Split } from "../ui/layout.tsx";
import { Empty, Forbidden, Show } from "../ui/notice.tsx";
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
      {name !== undefined && (isOwner ? <AgentPage key={name} name={name} tab={tab} /> : <Forbidden />)}
      {name === undefined && <h1 class="unseen">Agents</h1>}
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
  const { client } = useSession();
  const edit = useFormEdit<{ name?: string }>("new agent", {});
  const { at } = edit;

  async function create(): Promise<string> {
    const { name: typed = "", ...rest } = edit.value;
    const name = typed.trim();
    const source = stringify({ name, ...rest }, { lineWidth: 0 });
    await client.agents
      .add(source, { baseRevision: 0 })
      .catch(withoutLines)
      .catch(atFields({ conflict: "name" }));
    return name;
  }

  return (
    <EditForm
      edit={edit}
      submit="Create"
      onSave={create}
      onSaved={(name) => go("agents", name)}
      close={close}
    >
      <TextField label="Name" required isCode placeholder="support, or shop/support" {...at("name")} />
      <TextField
        label="Instructions"
        rows={5}
        placeholder="Help with orders. Ask before you refund."
        {...at("instructions")}
      />
    </EditForm>
  );
}
