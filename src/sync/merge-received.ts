// Merges what another home sent into one object's document, and checks the result.

import * as Y from "yjs";
import type { z } from "zod";
import { AnyrtError, messageOf } from "../base/errors.ts";
import { cutMiddle, grouped } from "../base/measure.ts";
import { shown } from "../base/strict.ts";
import { parseSpec } from "../language/program/spec.ts";
import { fieldsOf, filesOf, markdownOf, propertiesOf } from "../spaces/documents.ts";
import { hasRivalLists, mergeLists } from "../spaces/lists.ts";
import { addressOf, HIDDEN_TYPES } from "../spaces/objects.ts";
import { MAX_MARKDOWN_CHARS } from "../spaces/operations.ts";
import { isLight, type Revised, type Revising, revise } from "../spaces/revise.ts";
import { defineTask } from "../work/task.ts";
import { ENTRY_SHAPES, revisionShape } from "./entry-shapes.ts";
import { jsonIn } from "./protocol.ts";
import { hasRivals, partRivals } from "./rivals.ts";

/** Well above what one home may write, because the merge of edits that were each allowed must be allowed too. */
const MAX_MERGED = { markdownChars: 4 * MAX_MARKDOWN_CHARS, propertiesChars: 4_000_000, nameChars: 4000 };

interface Received {
  parts: Uint8Array[];
  /** Those that the updates may attach. */
  files: Set<string>;
  mayMend: boolean;
}

interface Findings {
  /** It is a program, a skill or the like. */
  isEntry: boolean;
  needsMending: boolean;
}

export const mergeTask = defineTask<Revising & { change: Received }, Revised & Findings>({
  file: "sync/merge-received",
  name: "mergeTask",
  chargesAhead: (input) => isLight({ ...input, updates: [...input.updates, ...input.change.parts] }),
  run({ change: { parts, files, mayMend }, ...revising }, meter) {
    const { objectId } = revising.address;
    const findings = { isEntry: false, needsMending: false };
    const revised = revise(revising, meter, (document) => {
      document.once("update", () => {
        findings.isEntry = isEntry(document);
        findings.needsMending = mayMend && (hasRivals(document) || hasRivalLists(document));
      });
      try {
        merge(document, objectId, parts, files);
      } catch (cause) {
        const message = `The change to ${objectId} was refused, with all that came with it`;
        throw new AnyrtError("invalid_update", `${message}: ${cutMiddle(messageOf(cause), 300)}.`, { cause });
      }
    });
    return { ...revised, ...findings };
  },
});

/** Settles what two homes wrote at one place. */
export const mendTask = defineTask<Revising & { change: undefined }, Revised>({
  file: "sync/merge-received",
  name: "mendTask",
  chargesAhead: isLight,
  run: (revising, meter) =>
    revise(revising, meter, (document) => {
      partRivals(document);
      mergeLists(document);
    }),
});

function merge(document: Y.Doc, objectId: string, parts: Uint8Array[], files: Set<string>): void {
  const filesBefore = new Set(filesOf(document).values());
  const typeBefore = fieldsOf(document).get("type");
  for (const part of parts) {
    demand(
      Y.decodeUpdate(part).structs.every(isPlain),
      "it holds something other than text and plain values",
    );
    Y.applyUpdate(document, part);
  }
  // What waited for a missing update could take effect later, unchecked. A feed never has such a gap.
  const { pendingStructs, pendingDs } = document.store;
  demand(!pendingStructs && !pendingDs, "it builds on a change that this home has not been sent");

  const { type = "", name = "", value } = fieldsOf(document).toJSON();
  demand(typeof type === "string", "its type is not text");
  demand(type === (typeBefore ?? type), "an object's type cannot change");
  demand(typeof name === "string" && name.length <= MAX_MERGED.nameChars, "its name is not a short text");
  checkSizes(document);
  for (const [fileName, json] of filesOf(document)) {
    const { hash } = Object(jsonIn(String(json))) as { hash: string };
    demand(filesBefore.has(json) || files.has(hash), `its file ${shown(fileName)} has not been sent`);
  }
  for (const revision of document.getArray("revisions")) {
    checkJson(revisionShape, revision, `a revision of ${shown(name)}`);
  }
  if (type !== "" && (HIDDEN_TYPES.includes(type) || isEntry(document))) {
    demand(
      addressOf("", type, name).objectId === objectId,
      `that is not the id of the ${type} ${shown(name)}`,
    );
  }
  if (isEntry(document)) checkEntry(type as keyof typeof ENTRY_SHAPES, name, value);
}

function isPlain(struct: ReturnType<typeof Y.decodeUpdate>["structs"][number]): boolean {
  if (!(struct instanceof Y.Item)) return true;
  const { content } = struct;
  if (content instanceof Y.ContentString || content instanceof Y.ContentDeleted) return true;
  return content instanceof Y.ContentAny && content.arr.every((value) => typeof value !== "object");
}

/** A skill that was written as an ordinary object has no value. */
function isEntry(document: Y.Doc): boolean {
  const type = String(fieldsOf(document).get("type"));
  return Object.hasOwn(ENTRY_SHAPES, type) && (type !== "agent_skill" || fieldsOf(document).has("value"));
}

function checkSizes(document: Y.Doc): void {
  const { markdownChars, propertiesChars } = MAX_MERGED;
  const markdown = markdownOf(document);
  demand(markdown.length <= markdownChars, `its body would pass ${grouped(markdownChars)} characters`);
  demand(markdown.length === markdown.toString().length, "its body holds something other than text");
  const entries = [...propertiesOf(document), ...filesOf(document)];
  const size = entries.reduce((sum, [key, json]) => sum + key.length + String(json).length, 0);
  demand(size <= propertiesChars, `its properties would pass ${grouped(propertiesChars)} characters`);
}

function checkEntry(type: keyof typeof ENTRY_SHAPES, name: string, value: unknown): void {
  if (type === "program") {
    const spec = parseSpec(name);
    demand(spec?.version !== undefined && !spec.alias, `${shown(name)} is not a program's name`);
  }
  checkJson(ENTRY_SHAPES[type], value, `the ${type} ${shown(name)}`);
}

function checkJson(shape: z.ZodType, text: unknown, what: string): void {
  const [issue] = shape.safeParse(typeof text === "string" ? jsonIn(text) : undefined).error?.issues ?? [];
  demand(!issue, `${what} is malformed at "${issue?.path.join(".")}"`);
}

function demand(condition: unknown, fault: string): asserts condition {
  if (!condition) throw new Error(fault);
}
