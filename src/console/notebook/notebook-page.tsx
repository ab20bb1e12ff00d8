import { Eraser, Play, Square } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import { browserZone, compact } from "../data/format.ts";
import { useAction } from "../data/queries.ts";
import { isUnderWay } from "../data/run-status.ts";
import { useSession } from "../data/session.ts";
import { useDraft } from "../data/use-draft.ts";
import { FIRST_WAIT_MS, type Outcome, useOutcome } from "../data/use-outcome.ts";
import { OutcomeView } from "../runs/outcome.tsx";
import { href } from "../shell/route.ts";
import { Button, DialogButton, IconButton } from "../ui/button.tsx";
import { CodeEditor } from "../ui/code-editor.tsx";
import { Form } from "../ui/form.tsx";
import { Page } from "../ui/layout.tsx";
import { Problem, Status } from "../ui/notice.tsx";

/** The server has the results, so only the code and the ids of its runs are kept here. */
interface Entry {
  code: string;
  runId?: string;
}

interface Notebook {
  /** Names its kernel. */
  key: string;
  entries: Entry[];
}

function blank(): Notebook {
  return { key: `console-${crypto.getRandomValues(new Uint32Array(2)).join("-")}`, entries: [{ code: "" }] };
}

export function NotebookPage(): VNode {
  const { client } = useSession();
  const [notebook, store] = useDraft("notebook", useMemo(blank, []));
  const latest = useRef(notebook);
  latest.current = notebook;
  const { key, entries } = notebook;

  function change(index: number, changes: Partial<Entry>): void {
    const next = latest.current.entries.map((entry, at) => (at === index ? { ...entry, ...changes } : entry));
    store({ key, entries: next.at(-1)?.runId ? [...next, { code: "" }] : next });
  }

  async function run(index: number): Promise<void> {
    const code = latest.current.entries[index]?.code;
    const json = { code, scratch: key, timezone: browserZone(), waitMs: FIRST_WAIT_MS };
    const { runId } = await client.request<Outcome>("POST", "/cells", { json });
    if (latest.current.key === key) change(index, { runId });
  }

  async function startOver(): Promise<void> {
    await client.request("DELETE", `/scratch/${key}`);
    store(blank());
  }

  const clear = (
    <DialogButton
      icon={Eraser}
      title="Start over?"
      content={(close) => (
        <Form submit="Start over" isDangerous onSubmit={() => startOver().then(close)} onCancel={close}>
          <p>
            The cells and the kernel's variables go. What the cells have written stays, and so do their
            traces.
          </p>
        </Form>
      )}
    >
      Start over
    </DialogButton>
  );
  return (
    <Page
      title="Notebook"
      about="TypeScript in a kernel that keeps its variables. Shift+Enter runs a cell."
      actions={clear}
      isNarrow
    >
      {entries.map((entry, index) => (
        <NotebookCell
          key={`${key} ${index}`}
          number={index + 1}
          entry={entry}
          isLast={index === entries.length - 1}
          onChange={(code) => change(index, { code })}
          onRun={() => run(index)}
        />
      ))}
    </Page>
  );
}

interface CellProps {
  number: number;
  entry: Entry;
  isLast: boolean;
  onChange(code: string): void;
  onRun(): Promise<void>;
}

function NotebookCell({ number, entry: { code, runId }, isLast, onChange, onRun }: CellProps): VNode {
  const { client, refresh } = useSession();
  const action = useAction();
  const element = useRef<HTMLElement>(null);
  const { data: outcome, error } = useOutcome(runId);
  const isRunning = outcome !== undefined && isUnderWay(outcome);
  const run = (): unknown => action.isPending || isRunning || !code.trim() || action.mutate(onRun);
  useEffect(() => void (isLast && element.current?.querySelector("textarea")?.focus()), []);

  return (
    <section ref={element} class="cell" aria-label={`Cell ${number}`}>
      <header>
        <strong>Cell {number}</strong>
        {outcome && <Status of={outcome.status} />}
        <span class="grow" />
        {outcome && (
          <span class="facts">
            {"fuel" in outcome && <span>{compact(outcome.fuel)} fuel</span>}
            <a href={href("runs", outcome.runId)}>Trace</a>
          </span>
        )}
        {isRunning ? (
          <IconButton icon={Square} label="Stop" onClick={() => client.cancel(outcome.runId).then(refresh)} />
        ) : (
          <Button look="quiet" icon={Play} disabled={action.isPending} onClick={run}>
            Run
          </Button>
        )}
      </header>
      <CodeEditor
        label={`Code of cell ${number}`}
        language="typescript"
        placeholder={number === 1 ? 'help() lists the programs, and use("any@v1") loads one.' : undefined}
        value={code}
        onChange={onChange}
        onRun={run}
      />
      <Problem error={action.error ?? error} />
      {outcome && <OutcomeView outcome={outcome} />}
    </section>
  );
}
