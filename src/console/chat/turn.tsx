import type { ChatMessage, ChatPart } from "anyrt/client";
import { Bell } from "lucide-preact";
import type { ComponentChild, VNode } from "preact";
import { useMemo } from "preact/hooks";
import { compact, counted, elapsed, grouped, pretty } from "../data/format.ts";
import { isUnderWay } from "../data/run-status.ts";
import type { StoredFile, TurnReport } from "../data/types.ts";
import { href } from "../shell/route.ts";
import { FileCard, FileCards, FileView } from "../ui/file.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Notice, Problem, Time } from "../ui/notice.tsx";
import { Cell } from "./cell.tsx";
import { filesOf, textOf } from "./live.ts";
import { saidIn } from "./sending.ts";

const STOPS: Record<string, string> = {
  step_limit: "The turn ended at its limit of steps.",
  token_limit: "The turn ended at its limit of tokens.",
  fuel_limit: "The turn ended at its limit of fuel.",
  time_limit: "The turn ended at its limit of time.",
  length: "The answer is cut off at the model's output limit.",
  refused: "The model declined to answer.",
  no_output: "The agent ended without the result that its output schema asks for.",
};

interface Props {
  messages: ChatMessage[];
  report?: TurnReport;
  /** All that the user has sent in the chat. */
  files: StoredFile[];
}

export function Turn(props: Props): VNode {
  const { messages, report, files } = props;
  const draw = (): VNode => (
    <article class="turn">
      {messages.length === 0 && report && (
        <Said parts={report.question ?? [{ type: "text", text: report.title }]} files={files} />
      )}
      {nodesOf(props)}
      {report && !isUnderWay(report) && <Ending report={report} />}
    </article>
  );
  return useMemo(draw, [messages.length, report, files.length]);
}

function nodesOf({ messages, report, files }: Props): ComponentChild[] {
  // Some models give every call the same id, so each result and each cell is taken only once.
  const results = messages.flatMap(({ parts }) => parts.filter((part) => part.type === "tool_result"));
  const cells = [...(report?.cells ?? [])];

  function partOf(part: ChatPart): ComponentChild {
    if (part.type === "file") return <FileCard file={part.file} />;
    if (part.type === "reasoning") return part.text.trim() && <Reasoning text={part.text} />;
    if (part.type === "text") return !part.note && part.text.trim() && <Markdown text={part.text} />;
    if (part.type !== "tool_call") return null;
    const { code, command } = Object(part.input) as Record<string, unknown>;
    const source = [code, command].find((each) => typeof each === "string") ?? pretty(part.input);
    return (
      <Cell
        source={source}
        language={part.name === "bash" ? "bash" : "typescript"}
        result={take(results, ({ id }) => id === part.id)}
        report={take(cells, ({ callId }) => callId === part.id)}
      />
    );
  }

  return messages.map((message) => {
    const { id, role, parts } = message;
    if (role === "user") return <Said key={id} parts={parts} files={files} />;
    if (role === "post") return <Post key={id} message={message} />;
    return (
      <div key={id} class="reply">
        {parts.map(partOf).filter(Boolean)}
      </div>
    );
  });
}

function take<Item>(items: Item[], isWanted: (item: Item) => boolean): Item | undefined {
  const index = items.findIndex(isWanted);
  return index < 0 ? undefined : items.splice(index, 1)[0];
}

interface SaidProps {
  parts: ChatPart[];
  files: StoredFile[];
  isWaiting?: boolean;
}

export function Said({ parts, files, isWaiting }: SaidProps): VNode | null {
  const { text, files: sent } = saidIn(parts, files);
  if (!text) return null;
  return (
    <div class="said">
      <span class="unseen">You said:</span>
      {sent.map((file) => (
        <FileView key={file.name} file={file} />
      ))}
      <p>{text}</p>
      {isWaiting && <small>The agent reads this after its current step.</small>}
    </div>
  );
}

export function Reasoning({ text }: { text: string }): VNode {
  return (
    <details class="reasoning">
      <summary>Reasoning</summary>
      <Markdown text={text} />
    </details>
  );
}

function Post({ message }: { message: ChatMessage }): VNode {
  return (
    <div class="card post">
      <small class="row">
        <Bell aria-hidden />
        <a href={href("runs", message.runId)}>Posted by a program</a>
        <Time at={message.at} />
      </small>
      <Markdown text={textOf(message, "text")} />
      <FileCards files={filesOf(message)} />
    </div>
  );
}

function Ending({ report }: { report: TurnReport }): VNode {
  const { runId, error, stop = "", usage, fuel } = report;
  const { inputTokens, outputTokens, cachedTokens } = usage;
  const split = `${grouped(inputTokens)} in (${grouped(cachedTokens)} cached), ${grouped(outputTokens)} out`;
  return (
    <>
      {error?.code === "cancelled" && <Notice>Stopped.</Notice>}
      {error?.code !== "cancelled" && <Problem error={error} />}
      {STOPS[stop] && <Notice tone="wait">{STOPS[stop]}</Notice>}
      <footer class="facts">
        <span title={split}>{counted(inputTokens + outputTokens, "token")}</span>
        <span>{compact(fuel)} fuel</span>
        <span>{elapsed(report)}</span>
        <a href={href("runs", runId)}>Trace</a>
      </footer>
    </>
  );
}
