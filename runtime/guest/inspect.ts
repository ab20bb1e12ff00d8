import { cutMiddle, grouped } from "../../src/base/measure.ts";
import { isCollection, isIterator, iteratorText } from "../../src/base/wire.ts";
import { programIdOf } from "./modules.ts";
import { framesOf, frameText, stackOf } from "./stacks.ts";

interface Detail {
  items: number;
  chars: number;
  depth: number;
}

/** Tried in turn, until the text fits. */
const DETAILS: Detail[] = [
  { items: Number.POSITIVE_INFINITY, chars: Number.POSITIVE_INFINITY, depth: 50 },
  { items: 100, chars: 2000, depth: 8 },
  { items: 30, chars: 400, depth: 6 },
  { items: 10, chars: 200, depth: 4 },
  { items: 5, chars: 80, depth: 3 },
  { items: 3, chars: 40, depth: 2 },
  { items: 2, chars: 20, depth: 1 },
];
const BYTES_SHOWN = 32;
const NO_ROOM = Symbol("no room");

interface Rendered {
  text: string;
  isCut: boolean;
}

/** `value` on one line of at most about `maxChars`. A string is given as it is. The work is bounded likewise. */
export function inspect(value: unknown, maxChars: number): Rendered {
  if (typeof value === "string") return { text: cutMiddle(value, maxChars), isCut: value.length > maxChars };
  for (const detail of DETAILS) {
    const renderer = new Renderer(detail, maxChars);
    try {
      return { text: renderer.any(value), isCut: renderer.isCut };
    } catch (error) {
      if (error !== NO_ROOM) return { text: `[unreadable ${typeof value}]`, isCut: true };
    }
  }
  return { text: `[large ${typeof value}]`, isCut: true };
}

class Renderer {
  isCut = false;
  private readonly detail: Detail;
  private readonly ancestors = new Set<object>();
  private room: number;

  constructor(detail: Detail, maxChars: number) {
    this.detail = detail;
    this.room = maxChars;
  }

  any(value: unknown): string {
    if (typeof value === "string") return this.string(value);
    if (typeof value === "bigint") return this.spend(`${value}n`);
    if (typeof value === "function") return this.spend(`[Function ${value.name || "(anonymous)"}]`);
    if (typeof value !== "object" || value === null)
      return this.spend(Object.is(value, -0) ? "-0" : String(value));
    if (this.ancestors.has(value)) return this.spend("[Circular]");
    this.ancestors.add(value);
    const text = this.object(value);
    this.ancestors.delete(value);
    return text;
  }

  private spend(text: string): string {
    this.room -= text.length;
    if (this.room < 0) throw NO_ROOM;
    return text;
  }

  private string(text: string): string {
    const { chars } = this.detail;
    if (Math.min(text.length, chars) > this.room) throw NO_ROOM;
    if (text.length <= chars) return this.spend(JSON.stringify(text));
    this.isCut = true;
    return this.spend(`${JSON.stringify(text.slice(0, chars))}… (${grouped(text.length)} characters)`);
  }

  private object(value: object): string {
    const any = (item: unknown): string => this.any(item);
    if (Array.isArray(value)) return this.list("[", value, value.length, any, "]");
    if (value instanceof Date) return this.spend(value.toJSON() ?? "Invalid Date");
    if (value instanceof RegExp) return this.spend(String(value));
    if (value instanceof Promise) return this.spend("[Promise: await it]");
    if (value instanceof Error) return this.error(value);
    if (value instanceof Set) return this.list(`Set(${value.size}) {`, value, value.size, any, "}");
    if (value instanceof Map) {
      const entry = ([key, item]: [unknown, unknown]): string =>
        `${any(key)}${this.spend(" => ")}${any(item)}`;
      return this.list(`Map(${value.size}) {`, value, value.size, entry, "}");
    }
    const id = programIdOf(value);
    if (id) return this.spend(`[Program ${id}: see help()]`);
    const name = String(Object.getPrototypeOf(value)?.constructor?.name ?? "Object");
    if (value instanceof ArrayBuffer) return this.spend(`ArrayBuffer(${value.byteLength})`);
    if (ArrayBuffer.isView(value) && "length" in value) {
      const numbers = value as Uint8Array;
      const shown = value instanceof Uint8Array ? numbers.subarray(0, BYTES_SHOWN) : numbers;
      return this.list(`${name}(${numbers.length}) [`, shown, numbers.length, any, "]");
    }
    const { toJSON } = value as { toJSON?: unknown };
    const prefix = name === "Object" ? "" : `${name} `;
    if (prefix && typeof toJSON === "function") return `${this.spend(prefix)}${any(toJSON.call(value))}`;
    if (isIterator(value)) return this.spend(iteratorText(value));
    if (isCollection(value)) return this.list(`${prefix}[`, value, undefined, any, "]");
    return this.fields(`${prefix}{`, value, Object.keys(value));
  }

  private fields(open: string, value: object, keys: string[]): string {
    const field = (key: string): string => {
      const label = /^[A-Za-z_$][\w$]{0,80}$/.test(key) ? this.spend(key) : this.string(key);
      return `${label}${this.spend(": ")}${this.field(value, key)}`;
    };
    // A record's fields say more than further rows of a list do.
    return this.list(open, keys, keys.length, field, "}", Math.max(this.detail.items, this.detail.depth * 5));
  }

  private field(owner: object, key: string): string {
    let value: unknown;
    try {
      value = (owner as Record<string, unknown>)[key];
    } catch {
      return this.spend("[Getter that throws]");
    }
    return this.any(value);
  }

  private error(error: Error): string {
    const [frame] = framesOf(error, stackOf(error));
    const { text, isCut } = inspect(String(error.message), this.detail.chars * 5);
    this.isCut ||= isCut;
    const head = this.spend(`${error.name}: ${text}${frame ? ` at ${frameText(frame)}` : ""}`);
    const keys = [...new Set([...Object.keys(error), ...["cause", "errors"].filter((key) => key in error)])];
    return keys.length === 0 ? head : head + this.fields(" {", error, keys);
  }

  private list<Item>(
    open: string,
    items: Iterable<Item>,
    count: number | undefined,
    render: (item: Item) => string,
    close: string,
    maxItems: number = this.detail.items,
  ): string {
    const shown = this.ancestors.size > this.detail.depth ? 0 : maxItems;
    const parts: string[] = [];
    this.spend(open + close);
    let hasMore = false;
    for (const item of items) {
      hasMore = parts.length >= shown;
      if (hasMore) break;
      this.spend(", ");
      parts.push(render(item));
    }
    if (count === undefined ? hasMore : parts.length < count) {
      this.isCut = true;
      parts.push(this.spend(count === undefined ? "…" : `… ${grouped(count)} in all`));
    }
    return `${open}${parts.join(", ")}${close}`;
  }
}
