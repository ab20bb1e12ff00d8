import { useQuery } from "@tanstack/preact-query";
import { Plus, Timer } from "lucide-preact";
import type { VNode } from "preact";
import { statusOf } from "../data/run-status.ts";
import { useSession } from "../data/session.ts";
import type { Trigger } from "../data/types.ts";
import { href } from "../shell/route.ts";
import { DialogButton } from "../ui/button.tsx";
import { Heading, Page, type SectionProps, Table } from "../ui/layout.tsx";
import { Empty, Show, Status, Time } from "../ui/notice.tsx";
import { TriggerForm } from "./trigger-form.tsx";
import { TriggerPage } from "./trigger-page.tsx";
import { reminderOf } from "./trigger-values.ts";
import { NextRun, When } from "./trigger-words.tsx";

export function TriggersPage({ path: [name] }: SectionProps): VNode {
  return name ? <TriggerPage key={name} name={name} /> : <TriggerList />;
}

function TriggerList(): VNode {
  const { client, mayWrite } = useSession();
  const triggers = useQuery({ queryKey: ["triggers"], queryFn: () => client.triggers.list() });
  const add = mayWrite && (
    <DialogButton
      look="primary"
      icon={Plus}
      title="New trigger"
      isWide
      content={(close) => <TriggerForm close={close} />}
    >
      New trigger
    </DialogButton>
  );
  return (
    <Page title="Triggers" about="What runs by itself, on a schedule or an event." actions={add}>
      <Show loaded={triggers}>
        {(all) => {
          const own = all.filter(({ builtIn }) => !builtIn);
          const shipped = all.filter(({ builtIn }) => builtIn);
          return (
            <>
              {own.length > 0 ? (
                <Rows triggers={own} />
              ) : (
                <Empty icon={Timer} title="No triggers of your own yet">
                  Add one here, or ask in a <a href={href("chats", "new")}>chat</a>: “Every weekday at nine,
                  sum up my new notes.”
                </Empty>
              )}
              {shipped.length > 0 && (
                <Heading title="Built in" about="They keep the agent's memory in order." />
              )}
              {shipped.length > 0 && <Rows triggers={shipped} />}
            </>
          );
        }}
      </Show>
    </Page>
  );
}

function Rows({ triggers }: { triggers: Trigger[] }): VNode {
  return (
    <Table columns={["Trigger", "State", "When", "Next run", "Last run"]}>
      {triggers.map((trigger) => (
        <tr key={trigger.name}>
          <td class="main clip">
            <a href={href("triggers", trigger.name)}>{trigger.name}</a>
            <small class="clip">
              {"prompt" in trigger ? trigger.prompt : (reminderOf(trigger) ?? trigger.program)}
            </small>
          </td>
          <td>
            <Status of={trigger.state} />
          </td>
          <td>
            <When trigger={trigger} />
          </td>
          <td>
            <NextRun trigger={trigger} />
          </td>
          <td>
            {trigger.last ? (
              <>
                <Status of={statusOf(trigger.last)} /> <Time at={trigger.last.dueAt} />
              </>
            ) : (
              <span class="muted">Never</span>
            )}
          </td>
        </tr>
      ))}
    </Table>
  );
}
