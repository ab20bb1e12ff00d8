// Behind `enrich@v1`. These are its only writes, so an agent that has nothing else changes no page unasked.

import { z } from "zod";
import type { Json } from "../../base/codec.ts";
import { AnyrtError } from "../../base/errors.ts";
import { idOfNamed } from "../../spaces/query/named.ts";
import { objectOf } from "../../spaces/read.ts";
import type { Writer } from "../../spaces/writer.ts";
import type { Effect } from "../effect.ts";
import { objectId, spaceWrites } from "../spaces/writes.ts";
import { bodyOf, entryOf, type Fact, factsSchema, PROPOSAL_TYPE, type Source } from "./proposal.ts";

const MAX_NAME_CHARS = 900;

const gapsSchema = z.array(z.string());
const storedSchema = z.object({ transcript: z.string(), facts: factsSchema, gaps: gapsSchema.default([]) });

export function enrichEffects(): Effect[] {
  const writing = spaceWrites();
  const save = writing(
    "enrich.save",
    { transcriptId: objectId, facts: factsSchema, gaps: gapsSchema },
    ({ facts }) => `propose ${count(facts)}`,
    async (writer, { transcriptId, facts, gaps }) => {
      const source = await writer.get(transcriptId);
      await writer.putType(PROPOSAL_TYPE);
      const name = `Facts from ${source.name.slice(0, MAX_NAME_CHARS)}`;
      const id = await writer.apply({
        op: "create",
        type: PROPOSAL_TYPE.xKey,
        name,
        properties: { transcript: source.id, status: "pending", facts: facts as Json, gaps },
        markdown: bodyOf(facts, gaps, source),
      });
      return { id, name };
    },
  );
  // The facts are in the input, so that the person is shown just what will be written.
  const apply = writing(
    "enrich.apply",
    { proposalId: objectId, facts: factsSchema.min(1) },
    ({ proposalId, facts }) => `apply ${count(facts)} of ${proposalId}`,
    (writer, { proposalId, facts }) => applyFacts(writer, proposalId, facts),
  );
  return [save, { ...apply, approval: async () => "enrich.apply", approver: "user" }];
}

async function applyFacts(writer: Writer, id: string, approved: Fact[]): Promise<Fact[]> {
  const { type, properties } = objectOf(await writer.get(id));
  const stored = type === PROPOSAL_TYPE.xKey ? storedSchema.safeParse(properties).data : undefined;
  // The schema gives the keys of every fact one order.
  const texts = new Set(approved.map((fact) => JSON.stringify(fact)));
  const chosen = (stored?.facts ?? []).filter((fact) => !fact.appliedTo && texts.has(JSON.stringify(fact)));
  if (!stored || chosen.length !== approved.length) {
    const message =
      "The proposal was changed or applied meanwhile, so nothing was written. Call apply again.";
    throw new AnyrtError("proposal_changed", message);
  }
  const source = await writer.get(stored.transcript, true);
  // An earlier fact or proposal may have made the page, and a query does not see the draft.
  const pages = new Map<string, string>();
  const { db, space } = writer.draft;
  for (const fact of chosen) {
    const { subject, target } = fact;
    const page = { type: "page", name: subject, except: source.id };
    const id = target?.id ?? pages.get(subject) ?? (await idOfNamed(db, space.id, page));
    fact.appliedTo = await write(writer, id, fact, source);
    if (!target) pages.set(subject, fact.appliedTo);
  }
  await writer.apply({
    op: "update",
    id,
    properties: { status: "applied", facts: stored.facts as Json },
    markdown: bodyOf(stored.facts, stored.gaps, source),
  });
  return chosen;
}

/** Returns the id of the object that now has the fact. No text of the user's is removed. */
async function write(writer: Writer, id: string | undefined, fact: Fact, source: Source): Promise<string> {
  const entry = entryOf(fact, source);
  if (id === undefined)
    return writer.apply({ op: "create", type: "page", name: fact.subject, markdown: entry });
  const row = await writer.find(id);
  if (!row || row.deleted) {
    const message = `The object of fact ${fact.number} is gone, so nothing was written. Restore it, or leave the fact out.`;
    throw new AnyrtError("proposal_changed", message);
  }
  const body = struck(await writer.draft.markdown(id), fact.replaces).trimEnd();
  return writer.apply({ op: "update", id, markdown: body === "" ? entry : `${body}\n\n${entry}` });
}

/** Strikes a passage through, if it is within one line and there is no doubt which one is meant. */
function struck(markdown: string, passage: string | undefined): string {
  if (!passage || passage.includes("\n") || markdown.includes(`~~${passage}~~`)) return markdown;
  const pieces = markdown.split(passage);
  return pieces.length === 2 ? pieces.join(`~~${passage}~~`) : markdown;
}

function count(facts: Fact[]): string {
  return facts.length === 1 ? "1 fact" : `${facts.length} facts`;
}
