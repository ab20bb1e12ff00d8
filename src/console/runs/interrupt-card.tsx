import type { Client } from "anyrt/client";
import { ClipboardList, LogIn, type LucideIcon, PlugZap, ShieldQuestion } from "lucide-preact";
import type { VNode } from "preact";
import { pretty } from "../data/format.ts";
import { useSession } from "../data/session.ts";
import type { Interrupt } from "../data/types.ts";
import { useDraft, useDraftOrState } from "../data/use-draft.ts";
import { href, WORKSPACE, withParams } from "../shell/route.ts";
import { Button, DialogButton } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { JsonField, TextField } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";
import { Badge, Time } from "../ui/notice.tsx";
import { draftFor, initialValues, type Schema, SchemaFields } from "../ui/schema-form.tsx";
import type { Origin } from "./inbox-items.ts";

type Answer = Parameters<Client["resolve"]>[1];

interface Props {
  interrupt: Interrupt;
  /** Only a chat can approve a tool for good. */
  isInChat?: boolean;
  /** The turn or the program that led to it. */
  origin?: Origin;
}

interface Asking extends Props {
  answer(given: Answer): Promise<void>;
}

export function InterruptCard({ interrupt, isInChat, origin }: Props): VNode {
  const { home, workspace, mayWrite, refresh } = useSession();
  const { id, runId, expiresAt } = interrupt;
  const otherSpace = origin?.space === workspace ? undefined : origin?.space;
  const there = (...place: string[]): string => withParams(href(...place), { [WORKSPACE]: otherSpace });

  // `client.resolve` would hold a connection for as long as the run goes on.
  async function answer(given: Answer): Promise<void> {
    await home
      .request("POST", "/interrupts/resolve", { json: { answers: [{ id, ...given }] } })
      .finally(refresh);
  }

  const [Icon, title, Body] = lookOf(interrupt);
  return (
    // Several may have one title, and a list of the page's regions must tell them apart.
    <section class="card interrupt stack" aria-label={`${title} ${id.slice(-4)}`}>
      <header class="row">
        <Icon aria-hidden />
        <h2 class="grow">{title}</h2>
        {otherSpace && <Badge tone="busy">{otherSpace}</Badge>}
        <small class="facts">
          <span>
            Expires <Time at={expiresAt} />
          </span>
          <a href={there("runs", runId)}>Trace</a>
        </small>
      </header>
      {origin && (
        <p class="muted">
          For <a href={there("runs", origin.runId)}>{origin.title}</a>
          {origin.chat && (
            <>
              , in the chat{" "}
              <a href={there("chats", "open", origin.chat.name)}>{origin.chat.title ?? origin.chat.name}</a>
            </>
          )}
        </p>
      )}
      {mayWrite ? (
        <Body interrupt={interrupt} isInChat={isInChat} answer={answer} />
      ) : (
        <>
          {interrupt.kind === "approval" && <Code text={pretty(interrupt.input)} language="json" />}
          <p class="muted">Your token can only read, so somebody else must answer.</p>
        </>
      )}
    </section>
  );
}

function lookOf({ kind, tool, input }: Interrupt): [LucideIcon, string, (asking: Asking) => VNode] {
  if (kind === "approval") return [ShieldQuestion, `Allow ${tool}?`, Approval];
  if (kind === "form") return [ClipboardList, String(Object(input).title ?? "A form"), Questions];
  if (kind === "sign_in") return [LogIn, `Sign in to ${Object(input).service}`, SignIn];
  return [PlugZap, `${tool} waits for its result`, Outside];
}

function SignIn({ interrupt, answer }: Asking): VNode {
  const { url } = interrupt.input as { url: string };
  return (
    <>
      <p class="muted">
        The account that signs in at {new URL(url).host} is connected to this run's working space, for
        everyone who uses it.
      </p>
      <div class="row">
        <a class="button primary" href={url} target="_blank" rel="noreferrer">
          Sign in
        </a>
        <Button onClick={() => answer({ approved: false })}>Decline</Button>
      </div>
    </>
  );
}

function Approval({ interrupt, isInChat, answer }: Asking): VNode {
  const { me } = useSession();
  const { audience, host } = interrupt;
  if (audience === "staff" && me.workspace !== undefined && !me.staff)
    return <p class="muted">This waits for staff.</p>;
  return (
    <>
      {host && <p class="muted">Nobody has named {host}. This would be sent there:</p>}
      <Code text={pretty(interrupt.input)} language="json" />
      <div class="row">
        <Button look="primary" onClick={() => answer({ approved: true })}>
          Approve
        </Button>
        <Deny interrupt={interrupt} answer={answer} />
        {isInChat && (
          <Button look="quiet" onClick={() => answer({ approved: true, always: true })}>
            Always allow in this chat
          </Button>
        )}
        {host && (
          <Button look="quiet" onClick={() => answer({ approved: true, always: "space" })}>
            Always allow in this space
          </Button>
        )}
      </div>
    </>
  );
}

function Questions({ interrupt, answer }: Asking): VNode {
  const schema = (interrupt.schema ?? {}) as Schema;
  const draft = draftFor(schema, `answer ${interrupt.id}`);
  const [value, setValue, discard] = useDraftOrState(draft, initialValues(schema));
  return (
    <Form
      draft={draft}
      submit="Submit"
      onSubmit={() => answer({ approved: true, value }).then(discard)}
      beside={<Button onClick={() => answer({ approved: false }).then(discard)}>Decline</Button>}
    >
      <SchemaFields schema={schema} values={value} onChange={setValue} />
    </Form>
  );
}

function Outside({ interrupt, answer }: Asking): VNode {
  const draft = `answer ${interrupt.id}`;
  const [value, setValue, discard] = useDraft<unknown>(draft, undefined);
  return (
    <>
      <Code text={pretty(interrupt.input)} language="json" />
      <Form
        draft={draft}
        submit="Send the result"
        onSubmit={() => answer({ approved: true, value }).then(discard)}
        beside={<Button onClick={() => answer({ approved: false }).then(discard)}>Fail the call</Button>}
      >
        <JsonField
          label="Result, as JSON"
          hint="Another program is meant to send this. You can answer in its place."
          rows={2}
          value={value}
          onChange={setValue}
        />
      </Form>
    </>
  );
}

function Deny(asking: Asking): VNode {
  return (
    <DialogButton title="Deny this call" content={(close) => <Denial {...asking} close={close} />}>
      Deny
    </DialogButton>
  );
}

function Denial({ interrupt, answer, close }: Asking & { close(): void }): VNode {
  const [reason, setReason, discard] = useDraft(`reason ${interrupt.id}`, "");
  const refuse = (): Promise<void> => answer({ approved: false, reason: reason.trim() || undefined });
  function end(): void {
    discard();
    close();
  }
  return (
    <Form submit="Deny" isDangerous onSubmit={() => refuse().then(end)} onCancel={end}>
      <TextField
        name="reason"
        label="Reason"
        hint="Optional. The agent is told it."
        value={reason}
        onChange={setReason}
      />
    </Form>
  );
}
