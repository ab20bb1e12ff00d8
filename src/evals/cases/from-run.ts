// Writes the case that asks what a real turn was asked, and answers its calls as they were answered.

import { Document } from "yaml";
import { chatId } from "../../agents/chats.ts";
import { decodeAsJson } from "../../base/codec.ts";
import { AnyrtError } from "../../base/errors.ts";
import { cutMiddle } from "../../base/measure.ts";
import type { BoundTool } from "../../effects/tools/host-tools.ts";
import { storedResult } from "../../runs/stored/results.ts";
import { getRun, hasEnded, type RunRow, runsBetween } from "../../runs/table.ts";
import type { Db } from "../../store/schema.ts";
import type { Answer, CaseFiles, DeclaredTool } from "./case.ts";
import { notesRead } from "./notes-read.ts";
import { Recording } from "./recording.ts";
import { type Traced, treeOf } from "./tree.ts";

const MAX_EARLIER_TURNS = 9;
const MAX_NAME_WORDS = 6;
const MAX_QUOTED_CHARS = 4000;

export interface MadeCase {
  name: string;
  /** The case itself is `NAME.yaml`. */
  files: CaseFiles;
  /** What it lacks of the run. */
  warnings: string[];
}

interface Terms {
  name?: string;
  hostTools: Map<string, BoundTool>;
}

export async function caseOfRun(db: Db, row: RunRow, terms: Terms): Promise<MadeCase> {
  await requireTurn(db, row);
  const name = terms.name ?? nameFor(row);
  const files: CaseFiles = new Map();
  const recording = new Recording(files, name);
  const earlier = (await runsBetween(db, row.kernel_id, -1, row.ordinal)).filter(
    ({ status }) => status === "ok",
  );
  const trees: Traced[][] = [];
  const turns = [];
  let firstOwn = 0;
  for (const { id } of [...earlier.slice(-MAX_EARLIER_TURNS), row]) {
    const tree = await treeOf(db, id);
    trees.push(tree);
    turns.push(await turnOf(db, tree[0] as Traced, recording));
    firstOwn = recording.answers.length;
    await recording.add(db, tree);
  }

  const { answers } = recording;
  const [{ scope, plan }] = trees.at(-1) as [Traced];
  const { notes, others } = notesRead(trees.flat());
  const { tools, unknown } = toolsOf(trees.flat(), terms.hostTools);
  const written = {
    agent: scope.agent,
    context: unlessEmpty(scope.context),
    ...(turns.length === 1 ? turns[0] : { turns }),
    expect: { calls: unlessEmpty(callsOf(answers.slice(firstOwn))), judge: await judgementOf(db, row) },
    now: new Date(row.started_at).toISOString(),
    timezone: plan.timezone,
    notes: unlessEmpty(notes),
    tools: unlessEmpty(tools),
    answers: unlessEmpty(answers),
  };
  const document = new Document(written, { aliasDuplicateObjects: false });
  document.commentBefore = ` Made of ${row.id}. It expects what that turn did: change "expect" if that was wrong.`;
  files.set(`${name}.yaml`, Buffer.from(document.toString({ lineWidth: 110 })));

  const warnings = [
    earlier.length > MAX_EARLIER_TURNS && `The case has only the chat's last ${MAX_EARLIER_TURNS + 1} turns.`,
    others.length > 0 &&
      `The turn read more than the case has: ${others.join(", ")}. Add it under notes or setup.`,
    unknown.length > 0 && `This process lacks the host's ${unknown.join(", ")}. Describe each under "tools".`,
  ];
  return { name, files, warnings: warnings.filter((each) => each !== false) };
}

async function requireTurn(db: Db, row: RunRow): Promise<void> {
  if (row.kind !== "turn" || row.parent_id !== null) {
    const root = await getRun(db, row.root_id);
    const fix =
      root.kind === "turn"
        ? `Give the turn that it is part of, ${root.id}.`
        : '"anyrt trace ls" lists turns.';
    throw new AnyrtError("not_a_turn", `Run ${row.id} is not a user's turn. ${fix}`);
  }
  if (!hasEnded(row))
    throw new AnyrtError(
      "run_unfinished",
      `Run ${row.id} has not ended. Wait for it, or answer what it asks.`,
    );
}

function nameFor({ title, id }: RunRow): string {
  const words = title.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [id];
  return words.slice(0, MAX_NAME_WORDS).join("-").slice(0, 60).toWellFormed();
}

function unlessEmpty<Items extends object>(items: Items): Items | undefined {
  return Object.keys(items).length > 0 ? items : undefined;
}

async function turnOf(db: Db, { row, plan, scope }: Traced, recording: Recording): Promise<object> {
  const args = decodeAsJson((plan.task.kind === "program" && plan.task.args) || "{}");
  const { text, attached = [] } = args as { text: string; attached?: { text?: string }[] };
  const chat = chatId({ space: row.space, name: String(scope.chat) });
  const sent = await db
    .selectFrom("chat_files")
    .select(["name", "hash"])
    .where("chat_id", "=", chat)
    .execute();
  const files: string[] = [];
  for (const part of attached) {
    // The part that tells of a file names it before it quotes any of its content.
    const [, quoted = '""'] = /chatFile\(("(?:[^"\\]|\\.)*")\)/.exec(part.text ?? "") ?? [];
    const file = sent.find(({ name }) => JSON.stringify(name) === quoted);
    if (file) files.push(await recording.keep(db, file));
  }
  return { ask: text, files: unlessEmpty(files) };
}

/** A request's query is left to its answer, which says better what differs. */
function callsOf(answers: Answer[]): string[] {
  return [...new Set(answers.map(({ call }) => call.replace(/\?.*/, "")))];
}

async function judgementOf(db: Db, row: RunRow): Promise<string> {
  const result = await storedResult(db, row);
  const { text, stop } = Object(result.status === "ok" && result.value) as { text?: string; stop?: string };
  if (stop !== "end" || !text) return "The last answer does what the user asked.";
  return `The last answer agrees in substance with this one:\n${cutMiddle(text, MAX_QUOTED_CHARS)}`;
}

/** The command line has no host's tools, so a case carries what the default agent was told of them. */
function toolsOf(
  runs: Traced[],
  hostTools: Terms["hostTools"],
): { tools: Record<string, DeclaredTool>; unknown: string[] } {
  const ofHost = runs.filter(({ scope }) => scope.agent === undefined);
  const names = [...new Set(ofHost.flatMap(({ plan }) => plan.tools.split("\n").filter(Boolean)))];
  const isCalled = (name: string): boolean =>
    ofHost.some(({ effects }) => effects.some((asked) => asked.name === `tools.${name}`));
  const declared = names.filter(isCalled).map((name): [string, DeclaredTool] => {
    const tool = hostTools.get(name);
    if (!tool) return [name, { description: "" }];
    const read_only = tool.effect.class === "read";
    return [name, { description: tool.description, input_schema: tool.inputSchema, read_only }];
  });
  const tools = Object.fromEntries(declared);
  return { tools, unknown: Object.keys(tools).filter((name) => !hostTools.has(name)) };
}
