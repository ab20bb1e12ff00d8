// Every change to an ordinary object or a type. It loads Yjs, so import it lazily, and before a transaction.

import { randomBytes } from "node:crypto";
import type * as Y from "yjs";
import type { Json } from "../base/codec.ts";
import { applyEdits } from "../base/edits.ts";
import { AnyrtError } from "../base/errors.ts";
import type { FileReference } from "../base/file-reference.ts";
import { derivedId } from "../base/ids.ts";
import { grouped } from "../base/measure.ts";
import { shown } from "../base/strict.ts";
import type { Tx } from "../store/schema.ts";
import {
  type Author,
  changeDocument,
  fieldsOf,
  filesOf,
  markdownOf,
  propertiesOf,
  setJson,
} from "./documents.ts";
import { FORMER_NAMES } from "./former-names.ts";
import { formerNamesAfter } from "./links.ts";
import { setList } from "./lists.ts";
import { addressOf, TYPE_OF_TYPES } from "./objects.ts";
import { MAX_MARKDOWN_CHARS, type Operation, type TypeChange } from "./operations.ts";
import { checkedValue, isList } from "./properties.ts";
import { findRow, getRow, type ObjectRow, objectOf, type SpaceObject } from "./read.ts";
import { changeText } from "./text-change.ts";
import { ABOUT, findType, getProperty, getType, type ObjectType } from "./types.ts";

const MAX_PROPERTIES_CHARS = 1_000_000;

type Content = Pick<Extract<Operation, { op: "update" }>, "name" | "properties" | "markdown">;

type Times = Record<"createdAt" | "updatedAt", number>;

interface Writing extends Author {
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

/** Writes to one space, inside one transaction. */
export class Writer {
  private readonly tx: Tx;
  private readonly spaceId: string;
  private readonly author: Writing;
  private readonly types = new Map<string, ObjectType>();

  constructor(tx: Tx, spaceId: string, author: Writing) {
    this.tx = tx;
    this.spaceId = spaceId;
    this.author = author;
  }

  /** Creates the type, or adds to it. A property keeps its kind and its options, since objects hold such values. */
  async putType({ xKey, properties, ...about }: TypeChange): Promise<ObjectType> {
    const before = await findType(this.tx, this.spaceId, xKey);
    await this.change(addressOf(this.spaceId, TYPE_OF_TYPES, xKey).objectId, (document) => {
      setFields(document, { type: TYPE_OF_TYPES, name: xKey });
      const definitions = propertiesOf(document);
      setJson(definitions, ABOUT, { ...JSON.parse(definitions.get(ABOUT) ?? "{}"), ...about });
      for (const { xKey: key, ...given } of properties) {
        const { xKey: _, ...old } = before?.properties.find((each) => each.xKey === key) ?? {
          xKey,
          ...given,
        };
        if (old.kind !== given.kind) {
          const message = `"${key}" of "${xKey}" has the kind ${old.kind}, which cannot change. Use another xKey.`;
          throw new AnyrtError("property_exists", message);
        }
        if (given.options && !old.options) {
          const message = `"${key}" of "${xKey}" takes any text, and cannot be given options. Leave them out.`;
          throw new AnyrtError("property_exists", message);
        }
        const options = old.options && [...new Set([...old.options, ...(given.options ?? [])])];
        setJson(definitions, key, { ...old, ...given, options } as Json);
      }
    });
    this.types.delete(xKey);
    return this.type(xKey);
  }

  /** In an id or a link, "#2" stands for the object of the operation at index 2. */
  async applyAll(operations: Operation[]): Promise<SpaceObject[]> {
    const results: SpaceObject[] = [];
    const resolve = (id: Json): Json =>
      (typeof id === "string" && /^#\d+$/.test(id) && results[Number(id.slice(1))]?.id) || id;
    for (const [index, operation] of operations.entries()) {
      try {
        const id = await this.apply(
          "id" in operation ? { ...operation, id: resolve(operation.id) as string } : operation,
          resolve,
        );
        results.push(objectOf({ ...(await getRow(this.tx, this.spaceId, id, true)), markdown: undefined }));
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
    const reference = file ? { hash: file.hash, type: file.type, size: file.size } : null;
    await this.change(id, (document) => setJson(filesOf(document), name, reference));
    return files.find((other) => other.name === name);
  }

  /** Creates the object, or changes it so that it has just this. `times` are for a new one. */
  async replace(id: string, content: WholeContent, times?: Times): Promise<void> {
    const { properties, files } = content;
    const type = await this.type(content.type);
    checkRequired(type, properties, true);
    const references = files.map(({ name, hash, type, size }): [string, Json] => [
      name,
      { hash, type, size },
    ]);
    const change = (document: Y.Doc): void => {
      setContent(document, content.type, content);
      setProperties(document, type, replacing(propertiesOf(document), Object.entries(properties)));
      for (const [name, file] of replacing(filesOf(document), references))
        setJson(filesOf(document), name, file);
    };
    await this.change(id, change, times);
  }

  /** Returns the object's id. */
  async apply(operation: Operation, resolve: (id: Json) => Json = (id) => id): Promise<string> {
    if (operation.op === "create") return this.put(newId(), operation.type, operation, resolve, true);
    if (operation.op === "upsert") {
      const id = keyedId(operation.type, operation.key);
      return this.put(id, operation.type, operation, resolve, !(await findRow(this.tx, this.spaceId, id)));
    }
    const { id, type, markdown } = await this.writable(
      operation.id,
      ["delete", "restore"].includes(operation.op),
    );
    switch (operation.op) {
      case "update":
        return this.put(id, type, operation, resolve, false);
      case "edit_markdown":
        return this.put(id, type, { markdown: applyEdits(markdown, operation.edits) }, resolve, false);
      case "append_markdown": {
        const gap =
          markdown === "" || markdown.endsWith("\n") || operation.markdown.startsWith("\n") ? "" : "\n";
        return this.put(id, type, { markdown: markdown + gap + operation.markdown }, resolve, false);
      }
      default:
        await this.change(id, (document) => setFields(document, { deleted: operation.op === "delete" }));
        return id;
    }
  }

  private async put(
    id: string,
    typeKey: string,
    content: Content,
    resolve: (id: Json) => Json,
    isNew: boolean,
  ): Promise<string> {
    const { name, properties } = content;
    const type = isNew || properties ? await this.type(typeKey) : undefined;
    const values = type ? await this.checked(type, properties ?? {}, resolve, isNew) : [];
    const formerNames =
      isNew || name === undefined
        ? undefined
        : await formerNamesAfter(this.tx, await getRow(this.tx, this.spaceId, id, true), name);
    await this.change(id, (document) => {
      setContent(document, typeKey, content);
      if (type) setProperties(document, type, values);
      if (formerNames) setFields(document, { [FORMER_NAMES]: JSON.stringify(formerNames) });
    });
    return id;
  }

  private async checked(
    type: ObjectType,
    given: Record<string, Json>,
    resolve: (id: Json) => Json,
    isNew: boolean,
  ): Promise<[string, Json][]> {
    checkRequired(type, given, isNew);
    const values: [string, Json][] = [];
    for (const [key, value] of Object.entries(given)) {
      const property = getProperty(type, key);
      const isLink = property.kind === "link" || property.kind === "links";
      const resolved = !isLink ? value : Array.isArray(value) ? value.map(resolve) : resolve(value);
      const checked = resolved === null ? null : checkedValue(property, resolved, this.author.timezone);
      if (isLink)
        for (const target of [checked ?? []].flat())
          await getRow(this.tx, this.spaceId, String(target), true);
      values.push([key, checked]);
    }
    return values;
  }

  async type(xKey: string): Promise<ObjectType> {
    const type = this.types.get(xKey) ?? (await getType(this.tx, this.spaceId, xKey));
    this.types.set(xKey, type);
    return type;
  }

  private async writable(id: string, orDeleted = false): Promise<ObjectRow> {
    const row = await getRow(this.tx, this.spaceId, id, orDeleted);
    if (row.value === null) return row;
    throw new AnyrtError(
      "read_only",
      `${shown(row.name)} was deployed, and is read-only. Copy it into a new object.`,
    );
  }

  /** The times are only set if something else changed. */
  private change(objectId: string, change: (document: Y.Doc) => void, times?: Times): Promise<void> {
    const { now } = this.author;
    const stamped = (document: Y.Doc): void =>
      document.transact((transaction) => {
        change(document);
        if (transaction.changed.size === 0) return;
        const createdAt = fieldsOf(document).get("createdAt");
        const first = times ?? { createdAt: now, updatedAt: now };
        setFields(document, createdAt === undefined ? first : { updatedAt: now });
      });
    return changeDocument(this.tx, { spaceId: this.spaceId, objectId }, stamped, this.author);
  }
}

function checkRequired(type: ObjectType, given: Record<string, Json>, isWhole: boolean): void {
  for (const { xKey, required } of type.properties) {
    const value = Object.hasOwn(given, xKey) ? given[xKey] : undefined;
    if (required && (value === null || (isWhole && value === undefined))) {
      throw new AnyrtError("invalid_value", `A "${type.xKey}" needs a value for "${xKey}".`);
    }
  }
}

function setContent(document: Y.Doc, type: string, { name, markdown }: Content): void {
  if ((markdown?.length ?? 0) > MAX_MARKDOWN_CHARS) {
    throw new AnyrtError("too_large", `A body may have ${grouped(MAX_MARKDOWN_CHARS)} characters. Split it.`);
  }
  setFields(document, { type, deleted: false, ...(name !== undefined && { name: name.toWellFormed() }) });
  if (markdown !== undefined) changeText(markdownOf(document), markdown.toWellFormed());
}

function setProperties(document: Y.Doc, type: ObjectType, values: [string, Json][]): void {
  const lists = type.properties.filter(isList).map(({ xKey }) => xKey);
  for (const [key, value] of values) {
    if (lists.includes(key)) setList(document, key, value as string[] | null);
    else setJson(propertiesOf(document), key, value);
  }
  if ([...propertiesOf(document).values()].join("").length > MAX_PROPERTIES_CHARS) {
    const message = `An object's properties may have ${grouped(MAX_PROPERTIES_CHARS)} characters as JSON.`;
    throw new AnyrtError("too_large", `${message} Use its markdown or a file.`);
  }
}

/** `entries`, and `null` for every other key of the map. */
function replacing(map: Y.Map<string>, entries: [string, Json][]): [string, Json][] {
  return [...new Map([...[...map.keys()].map((key): [string, Json] => [key, null]), ...entries])];
}

function setFields(document: Y.Doc, values: Record<string, string | number | boolean>): void {
  const fields = fieldsOf(document);
  for (const [key, value] of Object.entries(values)) if (fields.get(key) !== value) fields.set(key, value);
}

/** It starts with the time in microseconds, so objects made together sort as made and lie together on disk. */
export function newId(): string {
  const time = Math.floor((performance.timeOrigin + performance.now()) * 1000);
  return `obj_${time.toString(16).padStart(13, "0")}${randomBytes(4).toString("hex").slice(1)}`;
}
