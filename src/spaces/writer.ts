// Every change to an ordinary object or a type. It loads Yjs, so import it lazily.

import { randomInt } from "node:crypto";
import type { Json } from "../base/codec.ts";
import { AnyrtError } from "../base/errors.ts";
import type { FileReference } from "../base/file-reference.ts";
import { derivedId } from "../base/ids.ts";
import { shown } from "../base/strict.ts";
import { PRICES } from "../work/prices.ts";
import type { Author } from "./change-document.ts";
import type { Draft, Head } from "./draft.ts";
import { leafOf } from "./link-targets.ts";
import { changeTask, type Entries, entriesOf, type ObjectChange, type Times } from "./object-change.ts";
import { addressOf, HIDDEN_TYPES, TYPE_OF_TYPES } from "./objects.ts";
import type { Operation, TypeChange } from "./operations.ts";
import { checkedValue, isList, type Property } from "./properties.ts";
import { deletedError, notFoundError, objectOf, type SpaceObject } from "./read.ts";
import type { Revised } from "./revise.ts";
import { ABOUT, getProperty, type ObjectType, typeOf, unknownTypeError } from "./types.ts";
import { checkCharacters } from "./write-limits.ts";

type Content = Pick<Extract<Operation, { op: "update" }>, "name" | "properties" | "markdown">;

type Resolve = (id: Json) => Json;

export interface Writing extends Author {
  now: number;
  /** A time with no offset is read in it. Absent: such a time is refused. */
  timezone?: string;
}

/** All that an object has. Its properties have been checked against its type. */
export interface WholeContent {
  type: string;
  name: string;
  properties: Record<string, Json>;
  markdown: string;
  files: FileReference[];
}

/** The id that an `upsert` gives, on every replica. */
export function keyedId(type: string, key: string): string {
  return derivedId("obj", "keyed", type, key);
}

/** Writes to one space's draft. */
export class Writer {
  readonly draft: Draft;
  private readonly author: Writing;
  private readonly types = new Map<string, ObjectType>();

  constructor(draft: Draft, author: Writing) {
    this.draft = draft;
    this.author = author;
  }

  /** Creates the type, or adds to it. A property keeps its kind and its options, since objects hold such values. */
  async putType({ xKey, properties, ...about }: TypeChange): Promise<ObjectType> {
    const id = this.idOfType(xKey);
    const head = await this.draft.head(id);
    const before = await this.findType(xKey);
    const definitions = properties.map(({ xKey: key, ...given }): [string, Json] => {
      const old = before?.properties.find((each) => each.xKey === key);
      return [key, extended(xKey, old ?? { xKey: key, ...given }, given)];
    });
    definitions.unshift([ABOUT, { ...JSON.parse(head?.properties ?? "{}")[ABOUT], ...about }]);
    await this.change(id, {
      fields: { type: TYPE_OF_TYPES, name: xKey, ...(head?.deleted === 1 && { deleted: false }) },
      properties: entriesOf(definitions),
    });
    this.types.delete(xKey);
    return this.type(xKey);
  }

  /** Takes away one property, or all of it but `rest`, or else the whole type. `removeUnused` checks that no object needs it. */
  async unsetType(xKey: string, property: string | undefined, rest: Json): Promise<void> {
    const change =
      property === undefined
        ? { fields: { deleted: true }, properties: entriesOf([]), isWhole: true }
        : { properties: entriesOf([[property, rest]]) };
    await this.change(this.idOfType(xKey), change);
    this.types.delete(xKey);
  }

  /** In an id or a link, "#2" stands for the object of the operation at index 2. */
  async applyAll(operations: Operation[]): Promise<SpaceObject[]> {
    const results: SpaceObject[] = [];
    let characters = 0;
    const resolve = (id: Json): Json =>
      (typeof id === "string" && /^#\d+$/.test(id) && results[Number(id.slice(1))]?.id) || id;
    for (const [index, operation] of operations.entries()) {
      try {
        const id = await this.apply(
          "id" in operation ? { ...operation, id: resolve(operation.id) as string } : operation,
          resolve,
        );
        const head = await this.get(id, true);
        characters += head.properties.length + head.files.length;
        checkCharacters(characters);
        results.push(objectOf({ ...head, markdown: undefined }));
      } catch (error) {
        if (operations.length === 1 || !(error instanceof AnyrtError)) throw error;
        throw new AnyrtError(
          error.code,
          `Nothing was written. The operation at index ${index} failed: ${error.message}`,
        );
      }
    }
    return results;
  }

  /** `undefined` takes the file of that name off. Returns the file that had the name. */
  async attach(
    id: string,
    name: string,
    file: FileReference | undefined,
  ): Promise<FileReference | undefined> {
    const { files = [] } = objectOf(await this.writable(id));
    await this.change(id, { files: entriesOf([[name, file ? referenceTo(file) : null]]) });
    return files.find((other) => other.name === name);
  }

  /**
   * Creates the object, or changes it so that it has just this. `times` are for a new one, and `made` is what
   * `createTask` gave for it.
   */
  async replace(id: string, content: WholeContent, times?: Times, made?: Revised): Promise<void> {
    const type = await this.type(content.type);
    checkRequired(type, content.properties, true);
    if (made) await this.draft.add(id, made, this.author);
    else await this.change(id, wholeChange(type, content, times));
  }

  /** Returns the object's id. */
  async apply(operation: Operation, resolve: Resolve = (id) => id): Promise<string> {
    if (operation.op === "create") {
      const id = newId();
      this.draft.assumeFresh(id);
      return this.put(id, operation.type, operation, resolve);
    }
    if (operation.op === "upsert")
      return this.put(keyedId(operation.type, operation.key), operation.type, operation, resolve);

    const { id, type } = await this.writable(operation.id, ["delete", "restore"].includes(operation.op));
    if (operation.op === "update") return this.put(id, type, operation, resolve);
    if (operation.op === "edit_markdown") await this.change(id, { body: { edits: operation.edits } });
    else if (operation.op === "append_markdown")
      await this.change(id, { body: { append: operation.markdown } });
    else await this.change(id, { fields: { deleted: operation.op === "delete" } });
    return id;
  }

  /** An ordinary object, also one that is deleted. */
  async find(id: string): Promise<Head | undefined> {
    const head = await this.draft.head(id);
    return head && !HIDDEN_TYPES.includes(head.type) ? head : undefined;
  }

  async get(id: string, orDeleted = false): Promise<Head> {
    const head = await this.find(id);
    if (head && (orDeleted || !head.deleted)) return head;
    throw head ? deletedError(head) : await notFoundError(this.draft.db, this.draft.space.id, id);
  }

  async type(xKey: string): Promise<ObjectType> {
    const type = this.types.get(xKey) ?? (await this.findType(xKey));
    if (!type) throw await unknownTypeError(this.draft.db, this.draft.space.id, xKey);
    this.types.set(xKey, type);
    return type;
  }

  private async findType(xKey: string): Promise<ObjectType | undefined> {
    const { properties, deleted } = (await this.draft.head(this.idOfType(xKey))) ?? {};
    this.draft.work.charge((properties?.length ?? 0) * PRICES.scannedCharacter);
    return typeOf(xKey, deleted ? undefined : properties);
  }

  private idOfType(xKey: string): string {
    return addressOf(this.draft.space.id, TYPE_OF_TYPES, xKey).objectId;
  }

  private async put(id: string, typeKey: string, content: Content, resolve: Resolve): Promise<string> {
    const { name, properties } = content;
    const before = await this.find(id);
    const change = changeOf(typeKey, content);
    if (!before || properties) {
      const type = await this.type(typeKey);
      this.draft.work.charge(type.properties.length * PRICES.textPiece);
      checkRequired(type, properties ?? {}, !before);
      change.properties = await this.checked(type, properties ?? {}, resolve);
      change.lists = listsOf(type);
    }
    if (before && name !== undefined) {
      const leaf = leafOf(before.name);
      if (leaf !== leafOf(name) && (await this.draft.isLinked(leaf))) change.formerName = leaf;
    }
    await this.change(id, change);
    return id;
  }

  private async checked(type: ObjectType, given: Record<string, Json>, resolve: Resolve): Promise<Entries> {
    const { work } = this.draft;
    const values: [string, Json][] = [];
    for (const [key, value] of Object.entries(given)) {
      await work.pause();
      const property = getProperty(type, key);
      const items = Array.isArray(value) ? value.length : 1;
      const comparisons = type.properties.length + items * (property.options?.length ?? 0);
      work.charge(items * PRICES.textPiece + comparisons * PRICES.character);
      const isLink = property.kind === "link" || property.kind === "links";
      const resolved = !isLink ? value : Array.isArray(value) ? value.map(resolve) : resolve(value);
      const checked = resolved === null ? null : checkedValue(property, resolved, this.author.timezone);
      if (isLink)
        for (const id of await this.draft.unknownOf([checked ?? []].flat() as string[]))
          await this.get(id, true);
      values.push([key, checked]);
    }
    return entriesOf(values);
  }

  private async writable(id: string, orDeleted = false): Promise<Head> {
    const head = await this.get(id, orDeleted);
    if (head.value === null) return head;
    throw new AnyrtError(
      "read_only",
      `${shown(head.name)} was deployed, and is read-only. Copy it into a new object.`,
    );
  }

  private async change(id: string, change: Omit<ObjectChange, "now">): Promise<void> {
    const { now, origin, clientId } = this.author;
    await this.draft.revise(id, changeTask, { now, ...change }, { origin, clientId, takesOutline: true });
  }
}

export function wholeChange(
  type: ObjectType,
  content: WholeContent,
  times?: Times,
): Omit<ObjectChange, "now"> {
  const { fields, body } = changeOf(content.type, content);
  return {
    fields,
    body,
    properties: entriesOf(Object.entries(content.properties)),
    lists: listsOf(type),
    files: entriesOf(content.files.map((file) => [file.name, referenceTo(file)])),
    isWhole: true,
    times,
  };
}

/** The definition of a property that had `old`, once it is given `given`. */
function extended(type: string, { xKey, ...old }: Property, given: Omit<Property, "xKey">): Json {
  if (old.kind !== given.kind) {
    const message = `"${xKey}" of "${type}" has the kind ${old.kind}, which cannot change. Use another xKey.`;
    throw new AnyrtError("property_exists", message);
  }
  if (given.options && !old.options) {
    const message = `"${xKey}" of "${type}" takes any text, and cannot be given options. Leave them out.`;
    throw new AnyrtError("property_exists", message);
  }
  const options = old.options && [...new Set([...old.options, ...(given.options ?? [])])];
  return { ...old, ...given, options } as Json;
}

function checkRequired(type: ObjectType, given: Record<string, Json>, isWhole: boolean): void {
  for (const { xKey, required } of type.properties) {
    const value = Object.hasOwn(given, xKey) ? given[xKey] : undefined;
    if (required && (value === null || (isWhole && value === undefined))) {
      throw new AnyrtError("invalid_value", `A "${type.xKey}" needs a value for "${xKey}".`);
    }
  }
}

function changeOf(type: string, { name, markdown }: Content): Omit<ObjectChange, "now"> {
  return {
    fields: { type, deleted: false, ...(name !== undefined && { name: name.toWellFormed() }) },
    body: markdown === undefined ? undefined : { markdown },
  };
}

function listsOf(type: ObjectType): Set<string> {
  return new Set(type.properties.filter(isList).map(({ xKey }) => xKey));
}

function referenceTo({ hash, type, size }: FileReference): Json {
  return { hash, type, size };
}

/** It starts with the time in microseconds, so objects made together sort as made and lie together on disk. */
export function newId(): string {
  const time = Math.floor((performance.timeOrigin + performance.now()) * 1000);
  return `obj_${time.toString(16).padStart(13, "0")}${randomInt(16 ** 7)
    .toString(16)
    .padStart(7, "0")}`;
}
