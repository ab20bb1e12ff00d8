import { ChevronDown, ChevronRight, PenLine } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { compact, counted, elapsed, grouped } from "../data/format.ts";
import { isUnderWay, statusOf } from "../data/run-status.ts";
import type { CellReport } from "../data/types.ts";
import { href } from "../shell/route.ts";
import { Button } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { Badge, Status } from "../ui/notice.tsx";
import { ErrorOutput, Output } from "../ui/output.tsx";

/** A longer list may scroll, and the keys must reach it. */
const SHORT_WRITES = 3;
const WRITE_STATES = { failed: "Failed", unknown: "Outcome unknown" };

interface Props {
  source: string;
  language: string;
  /** What the model was told. It is all that there is of a cell that never ran, or whose trace is gone. */
  result?: { text: string; isError?: boolean };
  report?: CellReport;
}

export function Cell({ source, language, result, report }: Props): VNode {
  const [isOpen, setOpen] = useState(true);
  const status = report ? statusOf(report) : result && (result.isError ? "error" : "ok");
  return (
    <div class="cell">
      <header>
        <Button
          look="quiet"
          icon={isOpen ? ChevronDown : ChevronRight}
          aria-expanded={isOpen}
          onClick={() => setOpen(!isOpen)}
        >
          Cell
        </Button>
        {status && <Status of={status} />}
        <span class="grow" />
        {report && !isUnderWay(report) && (
          <span class="facts">
            <span title={`${grouped(report.fuel)} units`}>{compact(report.fuel)} fuel</span>
            <span>{elapsed(report)}</span>
            <a href={href("runs", report.runId)}>Trace</a>
          </span>
        )}
      </header>
      {isOpen && (
        <>
          <Code text={source} language={language} />
          {report ? (
            <Outcome report={report} />
          ) : (
            <Output label="Result" text={result?.text} isError={result?.isError} />
          )}
        </>
      )}
    </div>
  );
}

function Outcome({ report }: { report: CellReport }): VNode {
  const { output, preview, error, frames, rolledBack, writes, writeCount } = report;
  return (
    <>
      <Output label="Output" text={output} />
      <Output label="Value" text={preview} />
      <ErrorOutput error={error} frames={frames} isRolledBack={rolledBack} />
      {writeCount > 0 && (
        <div class="output">
          <strong>{counted(writeCount, "write")}</strong>
          <ul class="writes" tabIndex={writes.length > SHORT_WRITES ? 0 : undefined}>
            {writes.map(({ label, state }, index) => (
              <li key={index}>
                <PenLine aria-hidden />
                <code>{label}</code>
                {state !== "done" && <Badge tone="bad">{WRITE_STATES[state]}</Badge>}
              </li>
            ))}
            {writeCount > writes.length && (
              <li>The trace has the other {grouped(writeCount - writes.length)}.</li>
            )}
          </ul>
        </div>
      )}
    </>
  );
}
