import { useQuery } from "@tanstack/preact-query";
import type { Client } from "anyrt/client";
import { RotateCcw } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { fromNow } from "../data/format.ts";
import type { Reply } from "../data/types.ts";
import { href } from "../shell/route.ts";
import { Button } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { SelectField } from "../ui/fields.tsx";
import { Badge, Show } from "../ui/notice.tsx";

type Revision = Reply<Client["programs"]["revisions"]>[number];

interface Props {
  /** Tells it from every other program and skill. */
  of: string;
  /** Oldest first. */
  list(): Promise<Revision[]>;
  diff(from: number | undefined, to: number): Promise<{ diff: string }>;
  /** `current` is 0 for a program that is deleted. */
  restore?(revision: number, current: number): Promise<void>;
}

export function Revisions(props: Props): VNode {
  const loaded = useQuery({ queryKey: ["revisions", props.of], queryFn: props.list });
  return <Show loaded={loaded}>{(all) => <History key={all.at(-1)?.revision} {...props} all={all} />}</Show>;
}

function History({ of, all, diff, restore }: Props & { all: Revision[] }): VNode {
  const [{ to, from }, choose] = useState<{ to: Revision; from?: number }>({ to: all.at(-1) as Revision });
  const { revision, runId } = to;
  const current = all.find((each) => each.current)?.revision ?? 0;
  const others = all.map((each) => each.revision).filter((each) => each !== revision);
  // Revision 1 is compared with nothing. If older ones were dropped, the oldest has none before it.
  const base = from ?? (revision === 1 ? undefined : others.includes(revision - 1) ? revision - 1 : revision);
  const loaded = useQuery({
    queryKey: ["diff", of, base, revision],
    queryFn: () => diff(base, revision),
    staleTime: "static",
  });
  const bases = others.toReversed().map((each): [number, string] => [each, `Revision ${each}`]);

  return (
    <div class="revisions">
      <div class="picks">
        {all.toReversed().map((each) => (
          <button
            key={each.revision}
            type="button"
            class="list-item"
            aria-current={each.revision === revision || undefined}
            onClick={() => choose({ to: each })}
          >
            <span>Revision {each.revision}</span>
            {each.current && <Badge tone="good">current</Badge>}
            <small class="clip">
              {each.runId ? "Saved" : "Deployed"} {fromNow(each.savedAt)}
            </small>
          </button>
        ))}
      </div>
      <div class="stack">
        <div class="row inline">
          <SelectField
            label={`Revision ${revision}, compared with`}
            options={[[undefined, "The one before"], ...bases]}
            value={from}
            onChange={(next) => choose({ to, from: next })}
          />
          <span class="grow" />
          {runId && <a href={href("runs", runId)}>Trace</a>}
          {restore && revision !== current && (
            <Button icon={RotateCcw} onClick={() => restore(revision, current)}>
              Restore revision {revision}
            </Button>
          )}
        </div>
        <Show loaded={loaded}>
          {({ diff: text }) =>
            text ? <Code text={text} language="diff" /> : <p class="muted">No line differs.</p>
          }
        </Show>
      </div>
    </div>
  );
}
