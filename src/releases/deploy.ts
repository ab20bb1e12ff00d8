// A deploy is a release, whole or not at all.

import type { Agents } from "../agents/agents.ts";
import { AnyrtError } from "../base/errors.ts";
import { WORKING_SPACE } from "../catalog/entries.ts";
import { planChanges } from "../catalog/publish.ts";
import {
  findStaged,
  keyOf,
  listedIn,
  listingsOf,
  liveRelease,
  recordRelease,
  unstage,
} from "../catalog/releases.ts";
import { type CompiledSource, requireContent, sourceError } from "../catalog/source.ts";
import type { NamedObject } from "../spaces/objects.ts";
import { assertNotReplica } from "../spaces/replica.ts";
import { ensureSpace, findSpace, spaceId } from "../spaces/spaces.ts";
import { putFile } from "../store/files.ts";
import type { Db, Tx } from "../store/schema.ts";
import {
  assertOwnAgents,
  changesBetween,
  isAgent,
  isSame,
  labelOf,
  recordFound,
  replaceContent,
  standingIn,
} from "./content.ts";
import { checkAgents, entriesOf } from "./folder-agents.ts";
import type { DeployOptions, DeployReport } from "./report.ts";
import { checkTarget, shadowWarnings } from "./target.ts";

interface Plan {
  standing: NamedObject[];
  next: NamedObject[];
  /** Programs that the agent saved, which pruning leaves. */
  spared: NamedObject[];
}

/** `options.source` only names the content in messages. Rejects with every fault, by file and line. */
export async function deploy(
  agents: Agents,
  content: CompiledSource,
  options: DeployOptions,
): Promise<DeployReport> {
  const { store, catalog } = agents.parts;
  const { source, target, dryRun = false, prune = false, stage = false } = options;
  checkTarget(target);
  await assertNotReplica(store.db, target);
  if (stage && (await findSpace(store.db, target))?.role === "working") {
    const message = `"${target}" is a working space, and only an overlay has staged releases. Choose another target.`;
    throw new AnyrtError("invalid_target", message);
  }
  requireContent(source, content, prune);
  const { definitions, faults, warnings } = await checkAgents(agents, content, options);
  if (faults.length > 0) throw sourceError(source, faults);
  const given = [...entriesOf(content), ...definitions];
  const shadowing = await shadowWarnings(await catalog.view(WORKING_SPACE), target, content.entries);

  async function planIn(db: Db): Promise<Plan> {
    await assertOwnAgents(db, target, given);
    const { removed, spared } = await planChanges(db, spaceId(target), content.entries, prune);
    const standing = await standingIn(db, target, [...given, ...removed]);
    const gone = new Set([...given, ...removed, ...(prune ? standing.filter(isAgent) : [])].map(keyOf));
    return { standing, next: [...given, ...standing.filter((each) => !gone.has(keyOf(each)))], spared };
  }

  // Until the transaction below holds them, nothing refers to these, and `gc` removes them if it fails.
  for (const bytes of dryRun ? [] : content.contents)
    await putFile(store, bytes, { name: "", type: "", space: null });
  const { standing, next, spared, release }: Plan & { release?: number } = dryRun
    ? await planIn(store.db)
    : await store.write(async (tx) => {
        await ensureSpace(tx, target, "overlay");
        const plan = await planIn(tx);
        return { ...plan, release: await (stage ? stagePlan : applyPlan)(tx, target, plan) };
      });

  const named = new Set(given.map(labelOf));
  const changes = changesBetween(
    listingsOf(standing),
    next.flatMap((each) => listingsOf([each])),
  );
  const kept = spared.map(
    ({ name }) => `${name} is kept, since the agent saved it. "anyrt programs rm ${name}" removes it.`,
  );
  return {
    ...{ target, dryRun, release, ...changes },
    unchanged: changes.unchanged.filter((name) => named.has(name)),
    warnings: [...content.warnings, ...warnings, ...shadowing, ...kept],
  };
}

async function applyPlan(tx: Tx, target: string, { standing, next }: Plan): Promise<number> {
  await recordFound(tx, target, standing);
  const live = await liveRelease(tx, target);
  if (live && isSame(listedIn(live), listingsOf(next))) return live.number;
  await replaceContent(tx, target, standing, next);
  return recordRelease(tx, target, next, { kind: "deploy" });
}

/** It takes the place of the one that is staged. */
async function stagePlan(tx: Tx, target: string, { next }: Plan): Promise<number> {
  // An agent that it would replace becomes the target's only with the promotion, or a pruning could remove it.
  await recordFound(tx, target, await standingIn(tx, target));
  const [staged, live] = [await findStaged(tx, target), await liveRelease(tx, target)];
  const isCurrent = staged && staged.number > (live?.number ?? 0);
  if (isCurrent && isSame(listedIn(staged), listingsOf(next))) return staged.number;
  await unstage(tx, target);
  return recordRelease(tx, target, next, { kind: "deploy", isStaged: true });
}
