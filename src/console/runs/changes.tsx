// What a run has changed. It is worked out by an undo that is only tried, so it is also the preview of the real one.

import { useQuery } from "@tanstack/preact-query";
import type { Client } from "anyrt/client";
import { Redo2, Undo2 } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { counted, grouped } from "../data/format.ts";
import { useSession } from "../data/session.ts";
import type { Reply } from "../data/types.ts";
import { href } from "../shell/route.ts";
import { Button } from "../ui/button.tsx";
import { Badge, Show } from "../ui/notice.tsx";

const MAX_SHOWN = 50;

type Report = Reply<Client["undo"]>;
type Subject = Omit<Report["undone"][number], "change">;

const DONE = { created: "Created", changed: "Changed", deleted: "Deleted" };
/** An undo has deleted what its run had created. */
const REVERSED = { created: "Deleted", changed: "Changed", deleted: "Created" };

interface Props {
  runId: string;
  undoneBy: string | undefined;
  /** Loads `undoneBy` again. */
  onSwitched(): unknown;
}

export function Changes({ runId, undoneBy, onSwitched }: Props): VNode | null {
  const { client, mayWrite, tell } = useSession();
  const [isOpen, setOpen] = useState(false);
  const summary = useRef<HTMLElement>(null);
  const subject = undoneBy ?? runId;
  const mark = undoneBy ? <Badge tone="wait">Undone</Badge> : null;
  if (!mayWrite) return mark && <p>{mark}</p>;

  async function apply(): Promise<void> {
    // After a refusal too: another tab, or a request whose reply was lost, may have done it.
    const { counts } = await client.undo(subject).finally(onSwitched);
    const left = counts.conflicts > 0 ? ` ${grouped(counts.conflicts)} could not be.` : "";
    tell(`${counted(counts.undone, "change")} ${undoneBy ? "restored" : "undone"}.${left}`);
    setOpen(false);
    summary.current?.focus();
  }

  return (
    <details class="cell changes" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary ref={summary}>
        <strong>What it changed</strong>
        {mark}
        <span class="grow" />
        <small>{undoneBy ? "Restore…" : "Undo…"}</small>
      </summary>
      {isOpen && <Preview runId={subject} isRedo={undoneBy !== undefined} onApply={apply} />}
    </details>
  );
}

function Preview({
  runId,
  isRedo,
  onApply,
}: {
  runId: string;
  isRedo: boolean;
  onApply(): Promise<void>;
}): VNode {
  const { client } = useSession();
  const loaded = useQuery({
    queryKey: ["undo preview", runId],
    queryFn: () => client.undo(runId, { dryRun: true }),
    staleTime: "static",
  });
  return (
    <div class="stack">
      <Show loaded={loaded}>
        {({ undone, conflicts, outside, counts }) => (
          <>
            <Part
              title={isRedo ? "These would be restored" : "These would be taken back"}
              items={undone}
              count={counts.undone}
            >
              {(each) => (
                <>
                  {(isRedo ? REVERSED : DONE)[each.change]} the {each.kind} <Named {...each} />
                </>
              )}
            </Part>
            <Part
              title="These stay, since others have built on them"
              items={conflicts}
              count={counts.conflicts}
            >
              {(each) => (
                <>
                  <Named {...each} />: {each.reason}
                </>
              )}
            </Part>
            <Part title="These stay, since no undo reaches them" items={outside} count={counts.outside}>
              {({ label, state }) => (
                <>
                  <code>{label}</code> {state === "unknown" && <Badge tone="bad">Outcome unknown</Badge>}
                </>
              )}
            </Part>
            <div class="row">
              {counts.undone === 0 ? (
                <p class="muted">Nothing is left to {isRedo ? "restore" : "take back"}.</p>
              ) : (
                <Button icon={isRedo ? Redo2 : Undo2} onClick={onApply}>
                  {isRedo ? "Restore" : "Undo"} {counted(counts.undone, "change")}
                </Button>
              )}
            </div>
          </>
        )}
      </Show>
    </div>
  );
}

interface PartProps<Item> {
  title: string;
  /** The first of `count`. */
  items: Item[];
  count: number;
  children(item: Item): ComponentChildren;
}

function Part<Item>({ title, items, count, children }: PartProps<Item>): VNode | null {
  if (count === 0) return null;
  return (
    <div>
      <strong>{title}</strong>
      <ul aria-label={title}>
        {items.slice(0, MAX_SHOWN).map((item, index) => (
          <li key={index}>{children(item)}</li>
        ))}
        {count > MAX_SHOWN && <li>{grouped(count - MAX_SHOWN)} more</li>}
      </ul>
    </div>
  );
}

function Named({ space, id, kind, name }: Subject): VNode {
  const places: Partial<Record<Subject["kind"], string[]>> = {
    type: ["spaces", space, "type", name],
    memory: ["spaces", space, "memories"],
    program: ["programs", "program", space, name],
    trigger: ["triggers", name],
  };
  return <a href={href(...(places[kind] ?? ["spaces", space, "object", id]))}>{name || "Untitled"}</a>;
}
