import { Play, Square } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { compact } from "../data/format.ts";
import { useAction } from "../data/queries.ts";
import { isUnderWay, statusOf } from "../data/run-status.ts";
import { useSession } from "../data/session.ts";
import { useOutcome } from "../data/use-outcome.ts";
import { OutcomeView } from "../runs/outcome.tsx";
import { href } from "../shell/route.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { CodeEditor } from "../ui/code-editor.tsx";
import { DeleteButton } from "../ui/delete-button.tsx";
import { Badge, Notice, Problem, Status } from "../ui/notice.tsx";

/** The server has the results, so only the code and the id of its run are kept here. */
export interface Entry {
  id: string;
  code: string;
  /** Its last run, and the code that it had then. */
  ran?: { runId: string; code: string };
  /** The key of a request to run this code that got no answer. With it, another try runs the code once. */
  attempt?: string;
}

interface CellProps {
  number: number;
  entry: Entry;
  isLast: boolean;
  onChange(code: string): void;
  onRun(): Promise<void>;
  onRemove(): void;
}

export function NotebookCell({ number, entry, isLast, onChange, onRun, onRemove }: CellProps): VNode {
  const { code, ran } = entry;
  const { client, refresh } = useSession();
  const action = useAction();
  const element = useRef<HTMLElement>(null);
  const { data: outcome, error } = useOutcome(ran?.runId);
  const isEdited = ran !== undefined && ran.code !== code;
  const isRunning = outcome !== undefined && isUnderWay(outcome);
  const run = (): unknown => action.isPending || isRunning || !code.trim() || action.mutate(onRun);
  useEffect(() => void (isLast && element.current?.querySelector("textarea")?.focus()), []);

  return (
    <section ref={element} class="cell" aria-label={`Cell ${number}`}>
      <header>
        <strong>Cell {number}</strong>
        {outcome &&
          (isEdited && !isRunning ? <Badge tone="wait">Edited</Badge> : <Status of={statusOf(outcome)} />)}
        <span class="grow" />
        {outcome && (
          <span class="facts">
            {"fuel" in outcome && <span class="fuel">{compact(outcome.fuel)} fuel</span>}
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
        {!isLast && !isRunning && (
          <DeleteButton name={`cell ${number}`} onDelete={async () => onRemove()}>
            Its variables and its trace stay.
          </DeleteButton>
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
      {isEdited && outcome && <Notice tone="wait">The result below is of the code before your edit.</Notice>}
      {outcome && <OutcomeView outcome={outcome} />}
    </section>
  );
}
