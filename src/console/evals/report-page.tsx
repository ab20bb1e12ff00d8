import { useQuery } from "@tanstack/preact-query";
import type { Client } from "anyrt/client";
import { Square } from "lucide-preact";
import type { VNode } from "preact";
import { counted, elapsed, grouped } from "../data/format.ts";
import { useSession } from "../data/session.ts";
import type { Reply } from "../data/types.ts";
import { go, href, useFlag } from "../shell/route.ts";
import { Button } from "../ui/button.tsx";
import { DeleteButton } from "../ui/delete-button.tsx";
import { CheckField } from "../ui/fields.tsx";
import { Heading, Page } from "../ui/layout.tsx";
import { Badge, Notice, Show, Status, Time } from "../ui/notice.tsx";
import { CaseView, Costs } from "./case.tsx";

/** An eval makes no event. */
export const POLL_MS = 1000;

type Summary = Reply<Client["evals"]["list"]>[number];
type Report = Reply<Client["evals"]["get"]>;

export function scoreOf({ status, done, total, passed, failed }: Summary): string {
  if (status === "running") return `${grouped(done)} of ${counted(total, "run")} done`;
  return `${grouped(passed)} of ${counted(passed + failed, "case")} passed`;
}

export function Changes({ summary: { better, worse } }: { summary: Summary }): VNode {
  return (
    <>
      {better > 0 && <Badge tone="good">{better} better</Badge>}{" "}
      {worse > 0 && <Badge tone="bad">{worse} worse</Badge>}
    </>
  );
}

export function ReportPage({ id }: { id: string }): VNode {
  const { home, refresh } = useSession();
  const loaded = useQuery({
    queryKey: ["eval", id],
    queryFn: () => home.evals.get(id),
    staleTime: ({ state }) => (state.data && state.data.status !== "running" ? "static" : 0),
    refetchInterval: ({ state }) => state.data?.status === "running" && POLL_MS,
  });
  const report = loaded.data;
  const action =
    report?.status === "running" ? (
      <Button icon={Square} onClick={() => home.evals.cancel(id).then(refresh)}>
        Stop
      </Button>
    ) : (
      <DeleteButton name="this report" onDelete={() => home.evals.remove(id).then(() => go("evals"))}>
        Later evals are no longer compared with it.
      </DeleteButton>
    );
  return (
    <Page
      title={report?.suite ?? id}
      about={report && <Facts report={report} />}
      actions={report && action}
      back={href("evals")}
      isNarrow
    >
      <Show loaded={loaded}>{(shown) => <Body report={shown} />}</Show>
    </Page>
  );
}

function Facts({ report }: { report: Report }): VNode {
  const { status, model, target, release, repeat, startedAt, endedAt } = report;
  return (
    <div class="facts">
      <Status of={status} />
      {model && <code>{model}</code>}
      {target && <span>{release ? `Release ${release} of ${target}` : `In place of ${target}`}</span>}
      {repeat > 1 && <span>{repeat} runs of each case</span>}
      {endedAt && <span>{elapsed(report)}</span>}
      <Time at={startedAt} />
    </div>
  );
}

function Body({ report }: { report: Report }): VNode {
  const { status, error, warnings, done, total, lastRun, cases } = report;
  const [onlyFailed, setOnlyFailed] = useFlag("failed");
  const shown = cases.filter(({ passed }) => !(passed && onlyFailed));
  return (
    <>
      {error && <Notice tone="wait">{error}</Notice>}
      {warnings.length > 0 && <Notice tone="wait">{warnings.join("\n")}</Notice>}
      <div class="card stack">
        <div class="row" role="status">
          <h2>{scoreOf(report)}</h2>
          <Changes summary={report} />
        </div>
        {status === "running" && <progress aria-label="Runs that have ended" value={done} max={total} />}
        <div class="facts">
          <Costs now={report} />
          {lastRun && (
            <a href={href("evals", lastRun.id)}>
              The run before, <Time at={lastRun.startedAt} />
              {lastRun.model && `, with ${lastRun.model}`}
            </a>
          )}
        </div>
      </div>
      {cases.length > 0 && (
        <Heading title="Cases">
          <CheckField label="Only those that failed" value={onlyFailed} onChange={setOnlyFailed} />
        </Heading>
      )}
      {shown.map((each) => (
        <CaseView key={each.name} of={each} />
      ))}
    </>
  );
}
