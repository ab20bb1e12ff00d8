import { createPatch, OMIT_HEADERS } from "diff";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { pretty } from "../data/format.ts";
import { Button } from "./button.tsx";
import { Code } from "./code.tsx";
import { Notice } from "./notice.tsx";

const DIFF_MS = 200;

interface Props {
  /** What both began from. With it, each version is shown as a change. What is not text is shown as JSON. */
  base?: unknown;
  mine: unknown;
  theirs: unknown;
  onKeepMine(): unknown;
  onTakeTheirs(): unknown;
}

/** Two edits of one thing, for the user to choose between. */
export function Conflict({ base, mine, theirs, onKeepMine, onTakeTheirs }: Props): VNode {
  return (
    <section class="conflict" aria-label="Conflict">
      <Notice tone="wait">
        It has been changed elsewhere too. Choose a version, or first copy from one to the other.
      </Notice>
      <div class="stack">
        <strong>Yours</strong>
        <Version base={base} value={mine} />
        <Button onClick={onKeepMine}>Keep mine</Button>
      </div>
      <div class="stack">
        <strong>Saved elsewhere</strong>
        <Version base={base} value={theirs} />
        <Button onClick={onTakeTheirs}>Take theirs</Button>
      </div>
    </section>
  );
}

function textOf(value: unknown): string {
  return typeof value === "string" ? value : pretty(value);
}

function Version({ base, value }: { base: unknown; value: unknown }): VNode {
  const [before, text] = [base === undefined ? base : textOf(base), textOf(value)];
  const options = { timeout: DIFF_MS, headerOptions: OMIT_HEADERS };
  const patch = useMemo(
    () => before && createPatch("", `${before.trimEnd()}\n`, `${text.trimEnd()}\n`, "", "", options)?.trim(),
    [before, text],
  );
  return patch ? <Code text={patch} language="diff" /> : <Code text={text || "(empty)"} />;
}
