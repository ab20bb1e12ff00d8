import type { Client } from "anyrt/client";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Cell } from "../chat/cell.tsx";
import { counted, duration, grouped } from "../data/format.ts";
import type { Reply } from "../data/types.ts";
import { Markdown } from "../ui/markdown.tsx";
import { Badge, Status } from "../ui/notice.tsx";
import { ValueOutput } from "../ui/output.tsx";

type Case = Reply<Client["evals"]["get"]>["cases"][number];

const NOUNS = { steps: "step", failedCells: "failed cell", tokens: "token" };
type Spent = Record<keyof typeof NOUNS, number>;

export function Costs({ now, before = now }: { now: Spent; before?: Spent }): VNode {
  return (
    <>
      {(Object.keys(NOUNS) as (keyof Spent)[]).map((key) => {
        const gain = now[key] - before[key];
        return (
          <span key={key}>
            {counted(now[key], NOUNS[key])}
            {gain !== 0 && ` (${gain > 0 ? "+" : "−"}${grouped(Math.abs(gain))})`}
          </span>
        );
      })}
    </>
  );
}

/** A suite may have thousands of attempts, so those of a case are drawn only while it is open. */
export function CaseView({ of }: { of: Case }): VNode {
  const { name, passed, passes, runs, change, before, attempts } = of;
  const [isOpen, setOpen] = useState(false);
  return (
    <details class="cell case" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <strong>{name}</strong>
        <Status of={passed ? "passed" : "failed"} />
        {change !== "same" && (
          <Badge tone={change === "new" ? "plain" : change === "better" ? "good" : "bad"}>{change}</Badge>
        )}
        <span class="facts">
          {runs > 1 && (
            <span>
              {passes} of {runs} passed
            </span>
          )}
          <Costs now={of} before={before} />
        </span>
      </summary>
      {isOpen &&
        attempts.map((attempt, index) => <Attempt key={index} number={index + 1} attempt={attempt} />)}
    </details>
  );
}

function Attempt({ number, attempt }: { number: number; attempt: Case["attempts"][number] }): VNode {
  const { passed, durationMs, failures, unanswered, turns } = attempt;
  return (
    <article class="turn">
      <header class="facts">
        <h3>Run {number}</h3>
        <Status of={passed ? "passed" : "failed"} />
        <Costs now={attempt} />
        <span>{duration(durationMs)}</span>
      </header>
      {failures.map(({ file, line, message }, index) => (
        <p key={index} class="notice bad">
          <code>
            {file}:{line}
          </code>{" "}
          {message}
        </p>
      ))}
      {unanswered.length > 0 && <ValueOutput label="Unanswered" value={unanswered} />}
      {turns.map(({ ask, answer, cells }, turn) => (
        <div key={turn} class="reply">
          <div class="said">
            <p>{ask}</p>
          </div>
          {cells.map(({ code, status, digest }, index) => (
            <Cell
              key={index}
              source={code}
              language="typescript"
              result={{ text: digest, isError: status !== "ok" }}
            />
          ))}
          <Markdown text={answer} />
        </div>
      ))}
    </article>
  );
}
