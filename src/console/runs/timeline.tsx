// Only the rows in view are drawn, so a trace of any length costs the same.

import type { VNode } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { counted, duration, grouped, hasWords } from "../data/format.ts";
import { statusOf } from "../data/run-status.ts";
import type { Trace, TraceEntry } from "../data/types.ts";
import { useEnding } from "../data/use-outcome.ts";
import { href, useFlag, useParam } from "../shell/route.ts";
import { CheckField, SearchBox } from "../ui/fields.tsx";
import { Badge, Status } from "../ui/notice.tsx";
import { ErrorOutput, Output, ValueOutput } from "../ui/output.tsx";
import { type Row, rowsOf } from "./timeline-rows.ts";

const ROW_PX = 30;
const DRAWN_ROWS = 40;
const SPARE_ROWS = 10;
const INDENT_PX = 14;
const MAX_INDENTS = 8;
const KEY_STEPS: Record<string, number> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 10,
  PageUp: -10,
  End: Infinity,
  Home: -Infinity,
};

function isWrite({ entry }: Row): boolean {
  return entry.type === "effect" && entry.class === "mutate";
}

/** A cell that fails inside a turn is a result for the model, so its effect alone would count as done. */
function statusOfEntry(entry: Exclude<TraceEntry, { type: "output" }>): string {
  const error = entry.type === "effect" ? (entry.childError ?? entry.error) : undefined;
  return statusOf({ status: error ? "error" : entry.status, error });
}

function hasFailed({ entry }: Row): boolean {
  return entry.type !== "output" && statusOfEntry(entry) === "error";
}

/** Until one is chosen it is the first that says something of the run, which the code of a library does not. */
function placeOf(rows: Row[], chosen: number | undefined): number {
  const place = rows.findIndex(({ index }) => index === chosen);
  return place >= 0
    ? place
    : Math.max(
        0,
        rows.findIndex(({ name }) => name !== "guest.library"),
      );
}

export function Timeline({ trace }: { trace: Trace }): VNode {
  const all = useMemo(() => rowsOf(trace), [trace]);
  const totalMs = useMemo(() => all.reduce((most, { to = 0 }) => Math.max(most, to), 1), [all]);
  const [search, setSearch] = useParam("q");
  const [onlyWrites, setOnlyWrites] = useFlag("writes");
  const [onlyFailures, setOnlyFailures] = useFlag("failures");
  const [chosen, setChosen] = useState<number>();
  const [top, setTop] = useState(0);
  const list = useRef<HTMLDivElement>(null);

  const rows = useMemo(() => {
    return all.filter(
      (row) =>
        (!onlyWrites || isWrite(row)) &&
        (!onlyFailures || hasFailed(row)) &&
        hasWords(`${row.name} ${row.hint}`, search),
    );
  }, [all, search, onlyWrites, onlyFailures]);
  const place = useMemo(() => placeOf(rows, chosen), [rows, chosen]);
  const first = Math.max(0, Math.min(top - SPARE_ROWS, rows.length - DRAWN_ROWS));
  const current = rows[place];

  function pressed(event: KeyboardEvent): void {
    const step = KEY_STEPS[event.key];
    if (step === undefined || !list.current) return;
    event.preventDefault();
    const next = Math.max(0, Math.min(place + step, rows.length - 1));
    const { scrollTop, clientHeight } = list.current;
    list.current.scrollTop = Math.min(next * ROW_PX, Math.max(scrollTop, (next + 1) * ROW_PX - clientHeight));
    setChosen(rows[next]?.index);
  }

  return (
    <section class="timeline" aria-label="Timeline">
      <header class="row">
        <SearchBox label="Filter the timeline" value={search} onChange={setSearch} />
        <CheckField label="Writes" value={onlyWrites} onChange={setOnlyWrites} />
        <CheckField label="Failures" value={onlyFailures} onChange={setOnlyFailures} />
        <span class="grow" />
        <small>{counted(rows.length, "entry", "entries")}</small>
      </header>
      <div
        ref={list}
        class="rows"
        role="listbox"
        tabIndex={0}
        aria-label="Spans and effects"
        aria-activedescendant={current && `entry-${current.index}`}
        onScroll={(event) => setTop(Math.floor(event.currentTarget.scrollTop / ROW_PX))}
        onKeyDown={pressed}
      >
        <div style={{ height: `${rows.length * ROW_PX}px`, paddingTop: `${first * ROW_PX}px` }}>
          {rows.slice(first, first + DRAWN_ROWS).map((row, offset) => (
            <div
              key={row.index}
              id={`entry-${row.index}`}
              class={`entry ${row.entry.type}-entry`}
              style={{ height: `${ROW_PX}px` }}
              role="option"
              tabIndex={-1}
              aria-selected={row === current}
              aria-posinset={first + offset + 1}
              aria-setsize={rows.length}
              onPointerDown={() => setChosen(row.index)}
            >
              <Line row={row} totalMs={totalMs} />
            </div>
          ))}
        </div>
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keys scroll only what can take the focus */}
      <section class="detail" aria-label="Entry" tabIndex={0}>
        {current ? <Detail key={current.index} row={current} /> : <p>No entry matches.</p>}
      </section>
    </section>
  );
}

function Line({ row, totalMs }: { row: Row; totalMs: number }): VNode {
  const { name, hint, depth, from, to } = row;
  const share = (ms: number): string => `${(100 * Math.max(0, ms)) / totalMs}%`;
  const isTimed = from !== undefined && to !== undefined;
  const tone = hasFailed(row) ? "bad" : isWrite(row) ? "wait" : undefined;
  return (
    <>
      <span class="clip" style={{ paddingLeft: `${Math.min(depth, MAX_INDENTS) * INDENT_PX}px` }}>
        <b>{name}</b> {tone && <Badge tone={tone}>{tone === "bad" ? "failed" : "write"}</Badge>} {hint}
      </span>
      <span class="track">
        {isTimed && <i data-tone={tone} style={{ left: share(from), width: share(to - from) }} />}
      </span>
      <small>{isTimed && duration(to - from)}</small>
    </>
  );
}

function Detail({ row }: { row: Row }): VNode {
  const { entry, name, from } = row;
  if (entry.type === "output") return <Output label="Output" text={entry.text} />;
  const effect = entry.type === "effect" ? entry : undefined;
  return (
    <>
      <header>
        <h2 class="mono">{name}</h2>
        <div class="facts">
          <Status of={statusOfEntry(entry)} />
          <span>
            {entry.type === "span" ? `A span of a ${entry.kind} method` : isWrite(row) ? "Write" : "Read"}
          </span>
          {from !== undefined && <span>at {duration(Math.max(0, from))}</span>}
          {effect && <span title="What the run had burnt by then">{grouped(effect.fuel)} fuel so far</span>}
          {effect?.answers?.map(({ question, approved, by }) => (
            <span key={question}>
              {approved ? "Approved" : "Refused"} {by && `by ${by.name ?? by.token}`}
            </span>
          ))}
          {effect?.childRunId && <a href={href("runs", effect.childRunId)}>Child run</a>}
        </div>
      </header>
      {effect && <EffectError effect={effect} />}
      <ValueOutput label="Input" value={effect?.input} />
      <ValueOutput label="Output" value={effect?.output} />
    </>
  );
}

function EffectError({ effect }: { effect: TraceEntry & { type: "effect" } }): VNode {
  const { error, childError, childRunId } = effect;
  const { data: ending } = useEnding(childError && childRunId);
  return <ErrorOutput error={childError ?? error} frames={ending?.frames} />;
}
