// A replay gives the model's recorded replies again, whatever it would now be told. This finds what a version changes
// of that, by asking a sandbox what the run asked of the catalog, before the version is installed and after.

import { storedScope } from "../agents/scope.ts";
import { AGENTS_SPACE, DEFINITION_TYPE, findStored } from "../agents/stored.ts";
import { decode, decodeAsJson } from "../base/codec.ts";
import { AnyrtError } from "../base/errors.ts";
import { shown } from "../base/strict.ts";
import { CATALOG_COUNTER, HOST_PROGRAM_SPEC } from "../catalog/entries.ts";
import { trialOf } from "../catalog/releases.ts";
import { catalogEffects } from "../effects/catalog.ts";
import type { EffectContext } from "../effects/effect.ts";
import type { UseAnswer } from "../language/script.ts";
import type { System } from "../runtime.ts";
import { readRevisions } from "../spaces/atomic.ts";
import { addressOf } from "../spaces/objects.ts";
import { spaceId } from "../spaces/spaces.ts";
import { readCounter } from "../store/counters.ts";
import type { Db } from "../store/schema.ts";
import { type Asked, type Traced, treeOf } from "./cases/tree.ts";
import { copyCatalog, copyCredentials } from "./sandbox/copy.ts";
import { Sandbox } from "./sandbox/sandbox.ts";
import { releaseVersion, type Version } from "./sandbox/version.ts";

const PROMPT = "catalog.systemPrompt";

/** The effects whose answers are text for a model. */
const TEXTS: Record<string, string> = {
  [PROMPT]: "the system prompt",
  "catalog.help": "what help() says",
  "catalog.readSkill": "a skill that was read",
  "tools.skill_get": "a skill that was read",
};

/** The process that replays need not have the tools of the one that ran. */
const HOST_SECTION = new RegExp(`\\n## ${HOST_PROGRAM_SPEC}\\n[^]*?(?=\\n#{1,2} |$)`);

interface Question {
  run: Traced;
  asked: Asked;
}

/** `db` has the run: the home's own, or an export's. `versionOf` is called only if the run had a model or an agent. */
export async function unjudgedChanges(
  home: System,
  { db, runId }: { db: Db; runId: string },
  versionOf: () => Promise<Version>,
): Promise<string[]> {
  const tree = await treeOf(db, runId);
  const agents = [...new Set(tree.flatMap(({ scope }) => scope.agent ?? []))];
  const hasModel = tree.some(({ row, scope }) => row.kind === "turn" || scope.writtenIn !== undefined);
  if (!hasModel && agents.length === 0) return [];
  const questions = tree.flatMap((run) =>
    run.effects.filter(({ name, outcome }) => name in TEXTS && outcome).map((asked) => ({ run, asked })),
  );
  const { row, scope } = tree[0] as Traced;
  const { space, started_at: startedAt } = row;
  const trial = scope.trial && (await trialOf(db, scope.trial));
  const version = await versionOf();

  return home.beforeClose(async () => {
    const sandbox = await Sandbox.open(home);
    try {
      await copyCredentials(home, sandbox.system, space);
      await copyCatalog(home, sandbox.system, space);
      if (trial) await releaseVersion(home, trial)(sandbox.system);
      const before = await stateOf(sandbox.system, questions, agents);
      const { agents: defined = [] } = await version(sandbox.system);
      const after = await stateOf(sandbox.system, questions, agents);
      // What the home has now is what the run had, unless it has changed since, or the run is another home's.
      const isOwn = db === home.store.db;
      const isStale = !isOwn || counterOf(tree) !== (await readCounter(db, CATALOG_COUNTER));

      const changes = new Set<string>();
      for (const [index, { asked }] of questions.entries()) {
        const [recorded, now] = [textOf(asked), after.texts[index] ?? ""];
        if (now === recorded || (now !== "" && now === before.texts[index] && !isStale)) continue;
        changes.add(`${TEXTS[asked.name]}: ${firstDifference(recorded, now)}`);
      }
      for (const [index, name] of agents.entries()) {
        const isChanged = before.definitions[index] !== after.definitions[index];
        if (
          isChanged ||
          (defined.includes(name) && !trial && (!isOwn || (await savedAt(db, name)) >= startedAt))
        )
          changes.add(`the definition of the agent ${name}`);
      }
      return [...changes];
    } finally {
      await sandbox.close();
    }
  });
}

async function stateOf(
  system: System,
  questions: Question[],
  agents: string[],
): Promise<{ texts: string[]; definitions: string[] }> {
  const texts: string[] = [];
  for (const question of questions) texts.push(await askAgain(system, question).then(plainOf, unlessBug));
  const stored = await Promise.all(agents.map((name) => findStored(system.store.db, name)));
  return { texts, definitions: stored.map((each) => JSON.stringify(each?.definition)) };
}

async function askAgain({ agents, catalog, store }: System, { run, asked }: Question): Promise<unknown> {
  const { scope, row } = run;
  const given = decode(asked.input);
  const agent = await agents.of(scope);
  if (agent && asked.name === PROMPT) return agent.systemPrompt(row.space, scope, Object(given));
  const effects = (await agent?.authorityOf(scope, row.space))?.effects.values() ?? catalogEffects(catalog);
  const effect = [...effects].find(({ name }) => name === asked.name);
  // These effects only read the catalog, and need nothing else of a call.
  const context = { space: row.space, scope: storedScope(scope), store, work: store.work } as EffectContext;
  return effect && "run" in effect ? effect.run(effect.input.parse(given), context) : "";
}

/** A refusal is compared as no text. */
function unlessBug(error: unknown): string {
  if (error instanceof AnyrtError) return "";
  throw error;
}

function textOf({ outcome = {} }: Asked): string {
  return "error" in outcome ? "" : plainOf(decodeAsJson(outcome.value ?? "null"));
}

function plainOf(value: unknown): string {
  const text = typeof value === "string" ? value : JSON.stringify(value, null, 1).replaceAll("\\n", "\n");
  return text.replace(HOST_SECTION, "").replace(/\n+/g, "\n").trim();
}

/** Every `use` is answered with the catalog's version, which begins with its counter. */
function counterOf(tree: Traced[]): number | undefined {
  const { outcome } = tree.flatMap(({ effects }) => effects).find(({ name }) => name === "catalog.use") ?? {};
  if (!outcome || "error" in outcome) return undefined;
  return Number.parseInt((decode(outcome.value) as UseAnswer).version, 10);
}

async function savedAt(db: Db, agent: string): Promise<number> {
  const revisions = await readRevisions(db, addressOf(spaceId(AGENTS_SPACE), DEFINITION_TYPE, agent));
  return revisions.at(-1)?.savedAt ?? Number.POSITIVE_INFINITY;
}

function firstDifference(recorded: string, now: string): string {
  const [was, is] = [recorded.split("\n"), now.split("\n")];
  const added = is.find((line) => line && !was.includes(line));
  const removed = was.find((line) => line && !is.includes(line));
  if (added !== undefined) return `it now has ${shown(added)}`;
  return removed === undefined ? "its lines have moved" : `it no longer has ${shown(removed)}`;
}
