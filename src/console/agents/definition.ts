// An agent's definition is text with comments. A form's change rewrites only the values that it is about.

import { type Document, isMap, isNode, isSeq } from "yaml";
import { parseExactDocument } from "../../base/exact-yaml.ts";
import { type Data, isData, isSame, withValue } from "../data/bindings.ts";

export interface ContextField extends Data {
  name: string;
  description?: string;
  required?: boolean;
  default?: string;
  in_prompt?: boolean;
}

export interface ToolEntry extends Data {
  name: string;
  type: string;
  description?: string;
  require_approval?: boolean | "user";
}

export interface Definition extends Data {
  name: string;
  description?: string;
  context?: ContextField[] | null;
  tools?: ToolEntry[] | null;
}

/** It must not change what it is given. */
export type Edit = (definition: Definition) => Definition;

export interface OpenAgent {
  definition: Definition;
  source: string;
  /** Applies to the definition as it is stored by then, and again if that changes before it is saved. */
  change(edit: Edit): Promise<void>;
  replace(source: string): Promise<void>;
}

/** Puts `items` in the place of the one named `old`, or else at the end. */
export function replacing(
  key: "tools" | "context",
  old: string | undefined,
  items: (ToolEntry | ContextField)[],
): Edit {
  return (definition) => {
    const all: { name: string }[] = definition[key] ?? [];
    const index = all.findIndex(({ name }) => name === old);
    // A save whose reply was lost has added them already.
    const added = items.filter((item) => !all.some((each) => isSame(each, item)));
    const next = index < 0 ? [...all, ...added] : all.toSpliced(index, 1, ...items);
    return { ...definition, [key]: next.length > 0 ? next : undefined };
  };
}

/** Changes the one of that name, as it is stored by then. */
export function changing<Item extends ToolEntry | ContextField>(
  key: "tools" | "context",
  name: string,
  change: (stored: Item) => Item,
): Edit {
  return (definition) => {
    const stored = definition[key]?.find((each) => each.name === name);
    if (!stored) throw new Error(`${name} has been renamed or deleted elsewhere. Reload the page.`);
    return replacing(key, name, [change(stored as Item)])(definition);
  };
}

export function definitionIn(source: string): Definition {
  return parseExactDocument(source).toJS() as Definition;
}

/** The server reads no file for a request, so an OpenAPI document that came from one is written out in its place. */
export function withFilesOf(stored: Definition, definition: Definition): Definition {
  const tools = definition.tools?.map((entry) => {
    const { document } = Object(entry.openapi) as Data;
    if (typeof document !== "string" || /^https?:/i.test(document)) return entry;
    const read = Object(stored.tools?.find(({ name }) => name === entry.name)?.openapi) as Data;
    return withValue(entry, ["openapi", "document"], read.document ?? document) as ToolEntry;
  });
  return tools ? { ...definition, tools } : definition;
}

export function nameIn(source: string): unknown {
  return parseExactDocument(source).get("name");
}

export function rewritten(source: string, edit: Edit): string {
  const document: Document = parseExactDocument(source);
  const before = document.toJS() as Definition;
  const after = edit(before);
  if (isJson(source)) return `${JSON.stringify(after, null, 2)}\n`;
  nodeFor(document, document.contents, before, after);
  if (reads(document, after)) return document.toString({ lineWidth: 0 });
  throw new Error(
    "This part of the definition is shared through a YAML anchor. Change it in the Source tab.",
  );
}

function isJson(source: string): boolean {
  try {
    return isData(JSON.parse(source));
  } catch {
    return false;
  }
}

function reads(document: Document, wanted: Data): boolean {
  const sorted = (_: string, value: unknown): unknown =>
    isData(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  try {
    return JSON.stringify(document.toJS(), sorted) === JSON.stringify(wanted, sorted);
  } catch {
    // An alias has lost its anchor.
    return false;
  }
}

/** Changes `node`, which reads as `before`, to read as `after`, or gives another in its place. */
function nodeFor(document: Document, node: unknown, before: unknown, after: unknown): unknown {
  if (node && isSame(before, after)) return node;
  if (isMap(node) && isData(before) && isData(after)) {
    for (const key of Object.keys({ ...before, ...after })) {
      if (after[key] === undefined) node.delete(key);
      else if (!isSame(before[key], after[key]))
        node.set(key, nodeFor(document, node.get(key, true), before[key], after[key]));
    }
    return node;
  }
  if (isSeq(node) && Array.isArray(before) && before.length > 0 && Array.isArray(after)) {
    const olds = node.items;
    node.items = after.map((item, index) => {
      const place = before.includes(item) ? before.indexOf(item) : after.includes(before[index]) ? -1 : index;
      return nodeFor(document, olds[place], before[place], item);
    });
    return node;
  }
  const made = document.createNode(after, { aliasDuplicateObjects: false });
  return isNode(node)
    ? Object.assign(made, { comment: node.comment, commentBefore: node.commentBefore })
    : made;
}
