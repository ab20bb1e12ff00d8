import type { ChatMessage, ChatPart } from "anyrt/client";
import { Bell } from "lucide-preact";
import type { ComponentChild, VNode } from "preact";
import { useMemo } from "preact/hooks";
import { compact, counted, elapsed, grouped, pretty } from "../data/format.ts";
import { isUnderWay } from "../data/run-status.ts";
import { useSession } from "../data/session.ts";
import type { StoredFile, TurnReport } from "../data/types.ts";
import { Changes } from "../runs/changes.tsx";
import { href } from "../shell/route.ts";
import { FileCard, FileCards, FileView } from "../ui/file.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Notice, Problem, Time } from "../ui/notice.tsx";
import { AskAgain, EditQuestion, type Question } from "./asking-again.tsx";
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
  chat: string;
  messages: ChatMessage[];
  report?: TurnReport;
  /** All that the user has sent in the chat. */
  files: StoredFile[];
  onUndone(): Promise<void>;
}

export function Turn(props: Props): VNode {
  const { messages, report, files, onUndone } = props;
  const { mayWrite } = useSession();
  const question = mayWrite ? questionOf(props) : undefined;
  const draw = (): VNode => (
    <article class="turn">
      {messages.length === 0 && report && (
        <Said parts={report.question ?? [{ type: "text", text: report.title }]} files={files} />
      )}
      {nodesOf(props, question)}
      {report && !isUnderWay(report) && <Ending report={report} question={question} onUndone={onUndone} />}
    </article>
  );
  return useMemo(draw, [messages.length, report, files.length]);
}

/** The message that began a turn which has ended. */
function questionOf({ chat, messages: [first], report, files }: Props): Question | undefined {
  if (first?.role !== "user" || (report && isUnderWay(report))) return undefined;
  const said = saidIn(first.parts, files);
  const mayHaveWritten = report?.cells.some(({ writeCount }) => writeCount > 0) ?? true;
  return said.text ? { chat, runId: first.runId, ...said, mayHaveWritten } : undefined;
}

function nodesOf({ messages, report, files }: Props, question: Question | undefined): ComponentChild[] {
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

  return messages.map((message, index) => {
    const { id, role, parts } = message;
    if (role === "user")
      return <Said key={id} parts={parts} files={files} question={index === 0 ? question : undefined} />;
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
  /** With it, the message can be edited. */
  question?: Question;
}

export function Said({ parts, files, isWaiting, question }: SaidProps): VNode | null {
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
      {question && <EditQuestion question={question} />}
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

function Ending(props: Pick<Props, "onUndone"> & { report: TurnReport; question?: Question }): VNode {
  const { report, question, onUndone } = props;
  const { runId, error, stop = "", usage, fuel } = report;
  const { inputTokens, outputTokens, cachedTokens } = usage;
  const split = `${grouped(inputTokens)} in (${grouped(cachedTokens)} cached), ${grouped(outputTokens)} out`;
  return (
    <>
      {error?.code === "cancelled" && <Notice>Stopped.</Notice>}
      {error?.code !== "cancelled" && <Problem error={error} />}
      {STOPS[stop] && <Notice tone="wait">{STOPS[stop]}</Notice>}
      {report.hasChanges && <Changes runId={runId} undoneBy={report.undoneBy} onSwitched={onUndone} />}
      <footer class="facts">
        <span title={split}>{counted(inputTokens + outputTokens, "token")}</span>
        <span>{compact(fuel)} fuel</span>
        <span>{elapsed(report)}</span>
        <a href={href("runs", runId)}>Trace</a>
        {question && (!error || report.isStopped) && <AskAgain question={question} />}
      </footer>
    </>
  );
}
