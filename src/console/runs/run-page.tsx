import { useQuery } from "@tanstack/preact-query";
import type { Client } from "anyrt/client";
import { Download, RotateCcw, Square } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { counted, elapsed, grouped } from "../data/format.ts";
import { isUnderWay } from "../data/run-status.ts";
import { useSession } from "../data/session.ts";
import type { Reply, Trace } from "../data/types.ts";
import { ReleaseLink } from "../releases/release-link.tsx";
import { href } from "../shell/route.ts";
import { Button } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { download, FileCards } from "../ui/file.tsx";
import { Page } from "../ui/layout.tsx";
import { Notice, Show, Time } from "../ui/notice.tsx";
import { ResultView, ValueOutput } from "../ui/output.tsx";
import { Changes } from "./changes.tsx";
import { InterruptCard } from "./interrupt-card.tsx";
import { RunStatus } from "./outcome.tsx";
import { Timeline } from "./timeline.tsx";

type Replayed = Reply<Client["replay"]>;

const POLL_MS = 2000;

export function RunPage({ runId }: { runId: string }): VNode {
  const { client, mayWrite, refresh } = useSession();
  const loaded = useQuery({
    queryKey: ["trace", runId],
    queryFn: () => client.trace(runId),
    // A trace may be large, and one that has ended never changes.
    staleTime: ({ state }) => (state.data && !isUnderWay(state.data) ? "static" : 0),
    refetchInterval: ({ state }) => state.data?.status === "running" && POLL_MS,
  });
  const [replayed, setReplayed] = useState<Replayed>();
  const trace = loaded.data;

  const actions = trace && (
    <>
      {mayWrite && isUnderWay(trace) && (
        <Button icon={Square} onClick={() => client.cancel(runId).then(refresh)}>
          Stop
        </Button>
      )}
      {mayWrite && !isUnderWay(trace) && (
        <Button icon={RotateCcw} onClick={async () => setReplayed(await client.replay(runId))}>
          Replay
        </Button>
      )}
      <Button icon={Download} onClick={async () => download(await client.exportRun(runId), `${runId}.json`)}>
        Export
      </Button>
    </>
  );
  return (
    <Page
      title={<span class="clip">{trace?.title || runId}</span>}
      about={trace && <Facts trace={trace} />}
      actions={actions}
      back={href("runs")}
    >
      {replayed && <Replay replayed={replayed} />}
      <Show loaded={loaded}>{(data) => <Body trace={data} />}</Show>
    </Page>
  );
}

function Facts({ trace }: { trace: Trace }): VNode {
  const { kind, fuel, entries, startedAt, endedAt, parentId, args } = trace;
  const chat: unknown = kind === "turn" && Object(args).chat;
  return (
    <div class="facts">
      <RunStatus run={trace} />
      <span>{grouped(fuel)} fuel</span>
      <span>{counted(entries.filter(({ type }) => type === "effect").length, "effect")}</span>
      {endedAt && <span>{elapsed(trace)}</span>}
      <Time at={startedAt} />
      {parentId && <a href={href("runs", parentId)}>Parent run</a>}
      {typeof chat === "string" && <a href={href("chats", "open", chat)}>Chat</a>}
      {trace.releases?.map((release) => (
        <ReleaseLink key={`${release.target} ${release.number}`} {...release} />
      ))}
    </div>
  );
}

function Body({ trace }: { trace: Trace }): VNode {
  const { source, spec, args, result } = trace;
  return (
    <>
      {result?.status === "suspended" &&
        result.interrupts.map((interrupt) => <InterruptCard key={interrupt.id} interrupt={interrupt} />)}
      {!isUnderWay(trace) && <RunChanges runId={trace.runId} />}
      {trace.entries.length > 0 && <Timeline trace={trace} />}
      <div class="cell">
        {spec && <header class="mono">{spec}</header>}
        {source === undefined ? (
          <ValueOutput label="Arguments" value={args ?? null} />
        ) : (
          <Code text={source} language="typescript" />
        )}
        {result && <ResultView result={result} isPlain={trace.kind === "turn"} />}
        {trace.kind === "turn" && result?.status === "ok" && (
          <FileCards files={Object(result.value).files ?? []} />
        )}
      </div>
    </>
  );
}

function RunChanges({ runId }: { runId: string }): VNode | null {
  const { client } = useSession();
  const { data, refetch } = useQuery({
    queryKey: ["undo state", runId],
    queryFn: () => client.undoState(runId),
  });
  return data?.hasChanges ? <Changes runId={runId} undoneBy={data.undoneBy} onSwitched={refetch} /> : null;
}

function Replay({ replayed }: { replayed: Replayed }): VNode {
  const { same, fuel, notes } = replayed;
  const verdict = same
    ? `The replay gave the same result, on ${grouped(fuel)} fuel. It used no network and changed nothing.`
    : "The replay gave another result.";
  return (
    <>
      <Notice tone={same ? "good" : "wait"}>{[verdict, ...notes].join("\n")}</Notice>
      {!same && (
        <div class="cell">
          <ResultView result={replayed} isPlain />
        </div>
      )}
    </>
  );
}
