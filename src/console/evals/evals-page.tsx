import { useQuery } from "@tanstack/preact-query";
import { FlaskConical, Play } from "lucide-preact";
import type { VNode } from "preact";
import { atFields } from "../data/errors.ts";
import { compact } from "../data/format.ts";
import { useSession } from "../data/session.ts";
import { useFormEdit } from "../data/use-form-edit.ts";
import { go, href } from "../shell/route.ts";
import { DialogButton } from "../ui/button.tsx";
import { EditForm } from "../ui/edit-form.tsx";
import { NumberField, TextField } from "../ui/fields.tsx";
import { Page, type SectionProps, Table } from "../ui/layout.tsx";
import { Empty, Show, Status, Time } from "../ui/notice.tsx";
import { usePaging } from "../ui/pager.tsx";
import { Changes, POLL_MS, ReportPage, scoreOf } from "./report-page.tsx";

const PAGE_EVALS = 50;
const MAX_LISTED = 1000;

export function EvalsPage({ path: [id] }: SectionProps): VNode {
  return id ? <ReportPage key={id} id={id} /> : <EvalList />;
}

function EvalList(): VNode {
  const { home } = useSession();
  const { cursor, buttons } = usePaging();
  const start = Number(cursor) || 0;
  const end = start + PAGE_EVALS;
  const loaded = useQuery({
    queryKey: ["evals", end],
    queryFn: () => home.evals.list({ limit: Math.min(end + 1, MAX_LISTED) }),
    refetchInterval: ({ state }) => state.data?.some(({ status }) => status === "running") && POLL_MS,
  });
  const action = (
    <DialogButton
      look="primary"
      icon={Play}
      title="Run the everyday suite"
      content={(close) => <EverydayForm close={close} />}
    >
      Run the everyday suite
    </DialogButton>
  );
  return (
    <Page title="Evals" about="How a model did on a suite of cases, and what has changed." actions={action}>
      <Show loaded={loaded}>
        {(all) =>
          all.length === 0 ? (
            <Empty icon={FlaskConical} title="No evals yet">
              Measure your model with the everyday suite. The reports of <code>anyrt eval</code>, on your own
              cases, come here too.
            </Empty>
          ) : (
            <Table columns={["Suite", "Status", "Result", "Change", "Tokens", "Started"]}>
              {all.slice(start, end).map((summary) => (
                <tr key={summary.id}>
                  <td class="main clip">
                    <a href={href("evals", summary.id)}>{summary.suite}</a>
                    <small class="clip">{summary.model}</small>
                  </td>
                  <td>
                    <Status of={summary.status} />
                  </td>
                  <td>{scoreOf(summary)}</td>
                  <td>
                    <Changes summary={summary} />
                  </td>
                  <td>{compact(summary.tokens)}</td>
                  <td>
                    <Time at={summary.startedAt} />
                  </td>
                </tr>
              ))}
            </Table>
          )
        }
      </Show>
      {buttons(loaded.data?.[end] && String(end))}
    </Page>
  );
}

function EverydayForm({ close }: { close(): void }): VNode {
  const { home } = useSession();
  const edit = useFormEdit<{ model?: string; repeat?: number }>("everyday", {});
  const { model, repeat } = edit.value;
  return (
    <EditForm
      edit={edit}
      submit="Start"
      onSave={() =>
        home.evals
          .start({ everyday: true, model: model?.trim(), repeat })
          .catch(atFields({ invalid_argument: "model" }))
      }
      onSaved={({ id }) => go("evals", id)}
      close={close}
    >
      <p>
        The default agent does the tasks that ship with anyrt, in throwaway spaces. Your data is not read or
        changed. The model's calls are real, and cost tokens.
      </p>
      <TextField
        label="Model"
        isCode
        placeholder="provider/name"
        hint="Empty: the one in Settings."
        {...edit.at("model")}
      />
      <NumberField label="Runs of each case" placeholder="1" {...edit.at("repeat")} />
    </EditForm>
  );
}
