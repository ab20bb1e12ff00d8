import { useQuery } from "@tanstack/preact-query";
import { Link, Pause, Pencil, Play, Zap } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { statusOf } from "../data/run-status.ts";
import { useSession } from "../data/session.ts";
import { explained } from "../data/wording.ts";
import { go, href } from "../shell/route.ts";
import { Button, DialogButton } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { DeleteButton } from "../ui/delete-button.tsx";
import { Form } from "../ui/form.tsx";
import { Heading, Page, Table } from "../ui/layout.tsx";
import { Notice, Show, Status, Time } from "../ui/notice.tsx";
import { zonedTime } from "./schedule.ts";
import { TriggerForm } from "./trigger-form.tsx";
import { type OpenTrigger, reminderOf } from "./trigger-values.ts";
import { NextRun, When } from "./trigger-words.tsx";

const POLL_MS = 2000;

export function TriggerPage({ name }: { name: string }): VNode {
  const { client, mayWrite } = useSession();
  const loaded = useQuery({
    queryKey: ["trigger", name],
    queryFn: () => client.triggers.get(name),
    refetchInterval: POLL_MS,
  });
  const trigger = loaded.data;
  return (
    <Page
      title={name}
      about={trigger && <Status of={trigger.state} />}
      actions={mayWrite && trigger && <Actions trigger={trigger} />}
      back={href("triggers")}
      isNarrow
    >
      <Show loaded={loaded}>
        {(shown) => (
          <>
            <Facts trigger={shown} />
            <Heading title="Latest runs" about={shown.firings.length === 0 && "It has not run yet."} />
            {shown.firings.length > 0 && (
              <Table columns={["Due", "Status", "Outcome"]}>
                {shown.firings.map(({ runId, dueAt, status, isStopped, error }) => (
                  <tr key={runId}>
                    <td>
                      <Time at={dueAt} />
                    </td>
                    <td>
                      <Status of={statusOf({ status, isStopped })} />
                    </td>
                    <td class="main">
                      {error && !isStopped && explained(error).text}{" "}
                      {status !== "queued" && (
                        <a class="link" href={href("runs", runId)}>
                          Trace
                        </a>
                      )}
                    </td>
                  </tr>
                ))}
              </Table>
            )}
          </>
        )}
      </Show>
    </Page>
  );
}

function Facts({ trigger }: { trigger: OpenTrigger }): VNode {
  const { client } = useSession();
  const { reason, firedBy, chat, agent } = trigger;
  const { data: agents } = useQuery({ queryKey: ["agents"], queryFn: () => client.agents.list() });
  const reminder = reminderOf(trigger);
  const text = "prompt" in trigger ? trigger.prompt : reminder;
  const filter = trigger.kind === "event" && trigger.on !== "webhook" && trigger.on.filter;
  return (
    <>
      {reason && <Notice tone="wait">{reason}</Notice>}
      {agent && agents?.every(({ name }) => name !== agent) && (
        <Notice tone="bad">
          It cannot run, since there is no agent {agent} any more. Edit it to choose another.
        </Notice>
      )}
      {firedBy && <Notice>Another home fires it, so its runs are there.</Notice>}
      <dl class="pairs">
        <dt>When</dt>
        <dd>
          <When trigger={trigger} /> {trigger.kind === "cron" && `in ${trigger.timezone}`}
          {trigger.kind === "once" && `on ${zonedTime(trigger.at, trigger.timezone)}`}
          {filter && <code>{JSON.stringify(filter)}</code>}
        </dd>
        {trigger.kind === "event" && trigger.signature && (
          <>
            <dt>Signature</dt>
            <dd>
              {trigger.signature.scheme}, with the secret <code>{trigger.signature.secret}</code>
            </dd>
          </>
        )}
        <dt>Next run</dt>
        <dd>
          <NextRun trigger={trigger} />
        </dd>
        <dt>{"prompt" in trigger ? "Prompt" : reminder === undefined ? "Program" : "Reminder"}</dt>
        <dd>
          {text ??
            ("program" in trigger && (
              <code>{[trigger.program, JSON.stringify(trigger.args)].join(" ")}</code>
            ))}
        </dd>
        {agent && (
          <>
            <dt>Agent</dt>
            <dd>{agent}</dd>
          </>
        )}
        <dt>Chat</dt>
        <dd>
          {text !== undefined && trigger.last ? <a href={href("chats", "open", chat)}>{chat}</a> : chat}
        </dd>
      </dl>
    </>
  );
}

function Actions({ trigger }: { trigger: OpenTrigger }): VNode {
  const { client, isAdmin, refresh } = useSession();
  const { triggers } = client;
  const { name, state, builtIn } = trigger;
  return (
    <>
      {isAdmin && trigger.kind === "event" && trigger.on === "webhook" && (
        <DialogButton
          icon={Link}
          title="The webhook's URL"
          isWide
          content={(close) => <HookUrl name={name} close={close} />}
        >
          URL
        </DialogButton>
      )}
      {!builtIn && !trigger.firedBy && (
        <DialogButton
          icon={Pencil}
          title={`Edit ${name}`}
          isWide
          content={(close) => <TriggerForm old={trigger} close={close} />}
        >
          Edit
        </DialogButton>
      )}
      <Button icon={Zap} onClick={() => triggers.run(name).then(refresh)}>
        Run now
      </Button>
      {state === "active" && (
        <Button icon={Pause} onClick={() => triggers.pause(name).then(refresh)}>
          Pause
        </Button>
      )}
      {(state === "paused" || state === "disabled") && (
        <Button icon={Play} onClick={() => triggers.resume(name).then(refresh)}>
          Turn on
        </Button>
      )}
      {!builtIn && (
        <DeleteButton name={name} onDelete={() => triggers.remove(name).then(() => go("triggers"))}>
          It will not run again. The traces of its runs stay.
        </DeleteButton>
      )}
    </>
  );
}

function HookUrl({ name, close }: { name: string; close(): void }): VNode {
  const { client } = useSession();
  const [path, setPath] = useState<string>();
  if (path) {
    return (
      <>
        <p>A POST to this URL needs no token, so keep it secret. It is not shown again.</p>
        <Code text={new URL(`..${path}`, location.href).href} />
      </>
    );
  }
  return (
    <Form
      submit="Make a URL"
      onSubmit={async () => setPath((await client.triggers.newPath(name)).path)}
      onCancel={close}
    >
      <p>This makes a secret URL for the sender. Any earlier one stops working.</p>
    </Form>
  );
}
