import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useContext } from "preact/hooks";
import { fromNow } from "../data/format.ts";
import { SessionContext } from "../data/session.ts";
import { type Explained, explained } from "../data/wording.ts";

export type Tone = "good" | "bad" | "wait" | "busy" | "plain";

const STATUSES: Record<string, [string, Tone]> = {
  ok: ["Done", "good"],
  error: ["Failed", "bad"],
  passed: ["Passed", "good"],
  failed: ["Failed", "bad"],
  stopped: ["Stopped", "plain"],
  running: ["Running", "busy"],
  suspended: ["Waiting", "wait"],
  queued: ["Queued", "plain"],
  open: ["Open", "wait"],
  active: ["Active", "good"],
  paused: ["Paused", "wait"],
  disabled: ["Disabled", "plain"],
  live: ["Live", "good"],
  staged: ["Staged", "wait"],
  past: ["Past", "plain"],
  unused: ["No longer staged", "plain"],
  done: ["Done", "plain"],
};

export function Notice({ tone = "plain", children }: { tone?: Tone; children: ComponentChildren }): VNode {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {children}
    </div>
  );
}

/** An error in the user's words, with a link to the page that mends it. Nothing, if there is no error. */
export function Problem({ error }: { error: unknown }): VNode | null {
  if (!error) return null;
  const { text, fix } = explained(error);
  return (
    <Notice tone="bad">
      {text} <Fix fix={fix} />
    </Notice>
  );
}

export function Fix({ fix }: Pick<Explained, "fix">): VNode | null {
  const isOwner = useContext(SessionContext)?.isOwner;
  if (!fix) return null;
  return isOwner ? (
    <a class="fix" href={fix.to}>
      {fix.label}
    </a>
  ) : (
    <span>The owner of this server can mend that.</span>
  );
}

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ComponentChildren }): VNode {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Status({ of }: { of: string }): VNode {
  const [label, tone] = STATUSES[of] ?? [of, "plain"];
  return <Badge tone={tone}>{label}</Badge>;
}

export function Time({ at }: { at: string }): VNode {
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()}>
      {fromNow(at)}
    </time>
  );
}

interface EmptyProps {
  icon?: LucideIcon;
  title: string;
  /** What to do about it. */
  children: ComponentChildren;
  action?: ComponentChildren;
}

export function Empty({ icon: Icon, title, children, action }: EmptyProps): VNode {
  return (
    <div class="empty">
      {Icon && <Icon aria-hidden />}
      <h2>{title}</h2>
      <p>{children}</p>
      {action}
    </div>
  );
}

/** In the place of a page that a link or an old address has led to. */
export function Forbidden(): VNode {
  return (
    <>
      <h1 class="unseen">No access</h1>
      <Empty title="Your token cannot open this page">Ask the owner of this server for one that can.</Empty>
    </>
  );
}

interface ShowProps<Data> {
  /** A query's result. */
  loaded: { data: Data | undefined; error: unknown; failureCount: number };
  children(data: Data): ComponentChildren;
}

/** Shows what has been loaded, or that it is loading, or why it failed. */
export function Show<Data>({ loaded: { data, error, failureCount }, children }: ShowProps<Data>): VNode {
  const waiting = <p class="loading">{failureCount > 0 ? "Waiting for the server…" : "Loading…"}</p>;
  return (
    <>
      <Problem error={error} />
      {data === undefined ? !error && waiting : children(data)}
    </>
  );
}
