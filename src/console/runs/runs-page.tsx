import { useQuery } from "@tanstack/preact-query";
import { Activity } from "lucide-preact";
import type { VNode } from "preact";
import { compact, elapsed } from "../data/format.ts";
import { useSession } from "../data/session.ts";
import { href } from "../shell/route.ts";
import { Page, type SectionProps, Table } from "../ui/layout.tsx";
import { Empty, Show, Status, Time } from "../ui/notice.tsx";
import { usePaging } from "../ui/pager.tsx";
import { RunPage } from "./run-page.tsx";

const PAGE_RUNS = 50;
const POLL_MS = 3000;

export function RunsPage({ path: [runId] }: SectionProps): VNode {
  return runId ? <RunPage key={runId} runId={runId} /> : <RunList />;
}

function RunList(): VNode {
  const { client } = useSession();
  const { cursor: before, buttons } = usePaging();
  const runs = useQuery({
    queryKey: ["runs", before],
    queryFn: () => client.runs({ limit: PAGE_RUNS + 1, before }),
    refetchInterval: POLL_MS,
  });
  const last = runs.data?.[PAGE_RUNS] && runs.data[PAGE_RUNS - 1];

  return (
    <Page title="Runs" about="Each turn, cell and program that has run, with all that it did.">
      <Show loaded={runs}>
        {(all) =>
          all.length === 0 ? (
            <Empty icon={Activity} title="Nothing has run yet">
              Start a <a href={href("chats", "new")}>chat</a>, or run a cell in the{" "}
              <a href={href("notebook")}>notebook</a>.
            </Empty>
          ) : (
            <Table columns={["Run", "Kind", "Status", "Fuel", "Took", "Started"]}>
              {all.slice(0, PAGE_RUNS).map((run) => (
                <tr key={run.runId}>
                  <td class="main clip">
                    <a class={run.kind === "turn" ? undefined : "mono"} href={href("runs", run.runId)}>
                      {run.title || run.runId}
                    </a>
                  </td>
                  <td>{run.kind}</td>
                  <td>
                    <Status of={run.status} />
                  </td>
                  <td>{compact(run.fuel)}</td>
                  <td>{elapsed(run)}</td>
                  <td>
                    <Time at={run.startedAt} />
                  </td>
                </tr>
              ))}
            </Table>
          )
        }
      </Show>
      {buttons(last?.runId)}
    </Page>
  );
}
