/**
 * Draft sourced facts from a transcript, and add them once the user approves.
 */
export const __any_tool__ = true;
export const __any_listing__ = "summary";

import type { Obj } from "../any@v1.ts";
import { extract } from "./extract.ts";
import type { Claim, Fact, Judged, Proposal } from "./facts.ts";
import { judge } from "./judge.ts";
import { breaksIn, partsOf } from "./passages.ts";

const MAX_TRANSCRIPT_CHARS = 400_000;
const MAX_FACTS = 400;
const MAX_JUDGED_TOGETHER = 25;
const CALLS_AT_ONCE = 4;

/** One model call's worth of work. `what` names it if it fails. */
interface Task<Result> {
  what: string;
  run(): Promise<Result>;
}

/**
 * Store a proposal of facts from a transcript object, and change nothing else.
 *
 * The transcript is the object's body, or else its one attached text file, of up to 400,000 characters.
 * Each fact quotes its passage, and is judged new, an addition, a conflict or known. Tell the user of any `gaps`.
 * ```ts
 * const markdown = "Ana: The launch moves to 3 March.";
 * const call = await use("any@v1").create_object(space, { name: "Monday's call", markdown });
 * const { id, facts, gaps } = await use("enrich@v1").propose(space, call.id);
 * ```
 * @span mutator
 */
export async function propose(space: string, transcriptId: string): Promise<Proposal> {
  const transcript = await effect<Obj>("space.get", { space, id: transcriptId });
  const text = await textOf(space, transcript);
  const progress = use("progress@v1");
  const job = `enrich ${transcript.id}`;
  const gaps: string[] = [];

  /** Keeps what succeeds, and throws only if nothing does. */
  async function work<Result>(label: string, tasks: Task<Result>[]): Promise<Result[]> {
    await progress.start(space, job, { label: `${label} ${transcript.name}`, total: tasks.length });
    const results: Result[][] = tasks.map(() => []);
    const errors: unknown[] = [];
    const queue = tasks.entries();
    const drain = async (): Promise<void> => {
      for (const [index, { what, run }] of queue) {
        try {
          results[index] = [await run()];
        } catch (error) {
          errors.push(error);
          gaps.push(`${what} failed: ${(error as Error).message}`);
        }
        await progress.tick(space, job);
      }
    };
    await Promise.all(Array.from({ length: CALLS_AT_ONCE }, drain));
    if (errors.length > 0 && errors.length === tasks.length) throw errors[0];
    return results.flat();
  }

  try {
    const readings = await work(
      "Reading",
      partsOf(text).map((part) => ({
        what: `Reading lines ${part.firstLine} to ${part.firstLine + breaksIn(part.text.trimEnd())}`,
        run: () => extract(transcript.name, part),
      })),
    );
    const unsupported = readings.reduce((sum, reading) => sum + reading.unsupported, 0);
    if (unsupported > 0)
      gaps.push(`Facts left out, as their quotation is not in the transcript: ${unsupported}.`);
    const claims = distinct(readings.flatMap((reading) => reading.claims));
    const firstLeft = claims[MAX_FACTS];
    if (firstLeft)
      gaps.push(`A proposal holds ${MAX_FACTS} facts, so this one ends at line ${firstLeft.line}.`);

    const judged = await work<Judged[]>(
      "Comparing",
      bySubject(claims.slice(0, MAX_FACTS)).map((group) => ({
        what: `Comparing the facts about ${group[0]?.subject}`,
        run: () => judge(space, transcript.id, group),
      })),
    );
    const facts = judged.flat().map((fact, index) => ({ number: index + 1, ...fact }));
    const { id, name } = await effect<Obj>("enrich.save", {
      space,
      transcriptId: transcript.id,
      facts,
      gaps,
    });
    await progress.done(space, job);
    return { id, name, facts, gaps };
  } catch (error) {
    await progress.fail(space, job, error);
    throw error;
  }
}

/**
 * Ask the user to approve a proposal's facts, and write them with their sources.
 *
 * `numbers` picks facts. By default it takes all that are neither known nor applied. It calls no model, and writes
 * all or nothing. It returns the facts that it wrote, and throws `refused` if the user says no.
 * @span mutator
 */
export async function apply(space: string, proposalId: string, numbers?: number[]): Promise<Fact[]> {
  const { type, properties } = await effect<Obj>("space.get", { space, id: proposalId });
  if (type !== "enrich_proposal" || !Array.isArray(properties.facts)) {
    throw fault("not_a_proposal", `${proposalId} is no proposal. Give the id that propose returned.`);
  }
  const all = properties.facts as Fact[];
  const isFact = (wanted: number): boolean => all.some(({ number }) => number === wanted);
  if (numbers !== undefined && !(Array.isArray(numbers) && numbers.every(isFact))) {
    throw fault("invalid_input", `Give a list of the facts' numbers, from 1 to ${all.length}.`);
  }
  const facts = all.filter(
    ({ number, kind, appliedTo }) => !appliedTo && (numbers ? numbers.includes(number) : kind !== "known"),
  );
  return facts.length === 0 ? [] : effect("enrich.apply", { space, proposalId, facts });
}

function fault(code: string, message: string): Error {
  return Object.assign(new Error(message), { code });
}

async function textOf(space: string, { id, name, markdown = "", files = [] }: Obj): Promise<string> {
  const file =
    markdown.trim() === "" && files.length === 1 ? await effect<File>("space.file", { space, id }) : null;
  const tooLong = fault("too_large", `A transcript may have ${MAX_TRANSCRIPT_CHARS} characters. Split it.`);
  if (file && file.size > MAX_TRANSCRIPT_CHARS * 4) throw tooLong;
  const text = file ? await decoded(file) : markdown;
  if (text.length > MAX_TRANSCRIPT_CHARS) throw tooLong;
  if (text.trim() !== "") return text.replace(/\r\n?/g, "\n");
  throw fault(
    "no_transcript",
    `${JSON.stringify(name)} has no text. Put it in the body, or attach one file.`,
  );
}

/** Windows saves "Unicode" text as UTF-16, with a mark at its start. */
async function decoded(file: File): Promise<string> {
  const bytes = await file.bytes();
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2).join()] ?? "utf-8";
  const text = new TextDecoder(encoding).decode(bytes);
  if (!text.includes("\uFFFD") && !text.includes("\0")) return text;
  const fix = "Save it as UTF-8, or put its text in the object's body. llm@v1 can read a PDF.";
  throw fault("no_transcript", `${JSON.stringify(file.name)} is not UTF-8 or UTF-16 text. ${fix}`);
}

/** Parts overlap, so a fact may come twice. */
function distinct(claims: Claim[]): Claim[] {
  const byText = Map.groupBy(claims, ({ subject, text }) => `${subject}\n${text}`.toLowerCase());
  return Array.from(byText.values(), ([first]) => first as Claim);
}

function bySubject(claims: Claim[]): Claim[][] {
  return [...Map.groupBy(claims, ({ subject }) => subject.toLowerCase()).values()].flatMap((group) =>
    Array.from({ length: Math.ceil(group.length / MAX_JUDGED_TOGETHER) }, (_, index) =>
      group.slice(index * MAX_JUDGED_TOGETHER, (index + 1) * MAX_JUDGED_TOGETHER),
    ),
  );
}
