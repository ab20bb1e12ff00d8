import { useQuery } from "@tanstack/preact-query";
import type { Client } from "anyrt/client";
import { Activity, Search } from "lucide-preact";
import type { VNode } from "preact";
import { compact, elapsed } from "../data/format.ts";
import { SEARCH } from "../data/queries.ts";
import { useSession } from "../data/session.ts";
import type { RunSummary } from "../data/types.ts";
import { href, useParam } from "../shell/route.ts";
import type { FieldProps } from "../ui/fields.tsx";
import { Page, type SectionProps, Table } from "../ui/layout.tsx";
import { Empty, Show, Time } from "../ui/notice.tsx";
import { usePaging } from "../ui/pager.tsx";
import { SearchForm } from "../ui/search-form.tsx";
import { RunStatus } from "./outcome.tsx";
import { RunPage } from "./run-page.tsx";

const PAGE_RUNS = 50;
const POLL_MS = 3000;

const STATES = {
  "": "Any status",
  failed: "Failures",
  stopped: "Stopped",
  suspended: "Waiting",
  running: "Running",
  ok: "Done",
};
const KINDS = { "": "Any kind", turn: "Turns", cell: "Cells", program: "Programs" };

type Filter = NonNullable<Parameters<Client["runs"]>[0]>;

export function RunsPage({ path: [runId] }: SectionProps): VNode {
  return runId ? <RunPage key={runId} runId={runId} /> : <RunList />;
}

function RunList(): VNode {
  const { client } = useSession();
  const [query, setQuery] = useParam("q");
  const [state, setState] = useParam("status");
  const [kind, setKind] = useParam("kind");
  const { cursor: before, buttons } = usePaging();
  const filter = { query: query || undefined, state: state || undefined, kind: kind || undefined } as Filter;
  const runs = useQuery({
    queryKey: [SEARCH, "runs", filter, before],
    queryFn: () => client.runs({ ...filter, limit: PAGE_RUNS + 1, before }),
    // A search may pass over every run, so it is repeated only when it is asked for.
    staleTime: query ? "static" : 0,
    refetchInterval: !query && POLL_MS,
  });
  const last = runs.data?.[PAGE_RUNS] && runs.data[PAGE_RUNS - 1];

  const none =
    query || state || kind || before ? (
      <Empty icon={Search} title="No run matches">
        The search looks at the start of each message or cell, and at programs' names.
      </Empty>
    ) : (
      <Empty icon={Activity} title="Nothing has run yet">
        Start a <a href={href("chats", "new")}>chat</a>, or run a cell in the{" "}
        <a href={href("notebook")}>notebook</a>.
      </Empty>
    );
  return (
    <Page title="Runs" about="Each turn, cell and program that has run, with all that it did.">
      <div class="row run-filters">
        <SearchForm label="Search runs" query={query} onSearch={setQuery} />
        <Choice label="Status" options={STATES} value={state} onChange={setState} />
        <Choice label="Kind" options={KINDS} value={kind} onChange={setKind} />
      </div>
      <Show loaded={runs}>
        {(all) =>
          all.length === 0 ? (
            none
          ) : (
            <Table columns={["Run", "Status", "Kind", "Fuel", "Took", "Started"]}>
              {all.slice(0, PAGE_RUNS).map((run) => (
                <Row key={run.runId} run={run} />
              ))}
            </Table>
          )
        }
      </Show>
      {buttons(last?.runId)}
    </Page>
  );
}

function Choice(props: FieldProps<string> & { options: Record<string, string> }): VNode {
  const { label, options, value, onChange } = props;
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
      {Object.entries(options).map(([key, text]) => (
        <option key={key} value={key}>
          {text}
        </option>
      ))}
    </select>
  );
}

function Row({ run }: { run: RunSummary }): VNode {
  return (
    <tr>
      <td class="main clip">
        <a class={run.kind === "turn" ? undefined : "mono"} href={href("runs", run.runId)}>
          {run.title || run.runId}
        </a>
      </td>
      <td>
        <RunStatus run={run} />
      </td>
      <td>{run.kind}</td>
      <td>{compact(run.fuel)}</td>
      <td>{elapsed(run)}</td>
      <td>
        <Time at={run.startedAt} />
      </td>
    </tr>
  );
}
