import type { Client } from "anyrt/client";
import type { ComponentChildren, VNode } from "preact";
import { pretty } from "../data/format.ts";
import type { Reply, RunResult } from "../data/types.ts";
import { useEnding } from "../data/use-outcome.ts";
import { explained } from "../data/wording.ts";
import { Code } from "./code.tsx";
import { FileCards } from "./file.tsx";
import { Fix } from "./notice.tsx";

interface Props {
  label: string;
  text?: string;
  language?: string;
  isError?: boolean;
  children?: ComponentChildren;
}

/** Nothing, if there is no text. */
export function Output({ label, text, language, isError, children }: Props): VNode | null {
  if (!text) return null;
  return (
    <div class={`output ${isError ? "failed" : ""}`}>
      <strong>{label}</strong>
      <Code text={text} language={language} />
      {children}
    </div>
  );
}

export function ValueOutput({ label, value }: { label: string; value: unknown }): VNode {
  return typeof value === "string" && value ? (
    <Output label={label} text={value} />
  ) : (
    <Output label={label} text={pretty(value)} language="json" />
  );
}

interface ErrorProps {
  error?: { name?: string; code?: string; message: string; line?: number };
  /** Where it was thrown. */
  frames?: string[];
  isRolledBack?: boolean;
}

export function ErrorOutput({ error, frames = [], isRolledBack }: ErrorProps): VNode | null {
  if (!error) return null;
  const undone = isRolledBack ? ["The variables are as they were before it ran."] : [];
  if (error.code === "cancelled")
    return <Output label="Stopped" text={["It was stopped before its end.", ...undone].join(" ")} />;
  const { text, fix } = explained(error);
  // The label has the place in the cell itself.
  const places = frames.length === 1 && frames[0]?.startsWith("cell:") ? [] : frames;
  const lines = [
    error.name ? `${error.name}: ${text}` : text,
    ...places.map((place) => `  at ${place}`),
    ...undone,
  ];
  return (
    <Output label={error.line ? `Error, line ${error.line}` : "Error"} text={lines.join("\n")} isError>
      <Fix fix={fix} />
    </Output>
  );
}

interface ResultProps {
  result: RunResult;
  /** Shows only what the result itself holds: that of a replay is not the stored one, and a turn's is plain JSON. */
  isPlain?: boolean;
}

export function ResultView({ result, isPlain }: ResultProps): VNode {
  const { data: ending, isLoading } = useEnding(
    isPlain || result.status === "suspended" ? undefined : result.runId,
  );
  return (
    <>
      <Output label="Output" text={result.output.join("\n")} />
      {result.status === "ok" && !isLoading && <Value json={result.value} ending={ending} />}
      {result.status === "error" && (
        <ErrorOutput error={result.error} frames={ending?.frames} isRolledBack={result.rolledBack} />
      )}
      <FileCards files={result.files ?? result.images ?? []} />
    </>
  );
}

/** JSON has null for NaN and leaves undefined out, so the kernel's own preview comes first. */
function Value({ json, ending }: { json: unknown; ending?: Reply<Client["ending"]> }): VNode {
  if (!ending) return <ValueOutput label="Value" value={json} />;
  const { preview = "undefined", isCut } = ending;
  // A preview has no quotes around a string, so "1" would read as 1.
  const text = preview === json && !/\s/.test(preview) ? JSON.stringify(preview) : preview;
  return (
    <>
      <Output label="Value" text={text} language={typeof json === "string" ? undefined : "typescript"} />
      {isCut && <ValueOutput label="All, as JSON" value={json} />}
    </>
  );
}
