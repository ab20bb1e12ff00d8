// Turns the calls that left a recorded run into a case's answers.

import { fill } from "../../agents/context.ts";
import { decode, decodeAsJson, type Json } from "../../base/codec.ts";
import { parseExactly, quoteLongIntegers } from "../../base/exact-json.ts";
import type { StoredFile } from "../../base/file-reference.ts";
import { readFile } from "../../store/files.ts";
import type { Db } from "../../store/schema.ts";
import { OUTSIDE_EFFECTS, plainName } from "./calls.ts";
import type { Answer, CaseFiles } from "./case.ts";
import type { Asked, Traced } from "./tree.ts";

/** A defined agent's own, which work in a case as they do anywhere. */
const INTERNAL_TOOL = /^tools\.(plan_(create|update|load)|memory_(set|get|getall)|finish|skill_get)$/;
/** What a program may act on. The others are noise, or as private as a cookie. */
const KEPT_HEADERS = ["content-type", "content-disposition", "link", "location", "retry-after"];

interface Fetched {
  status: number;
  headers: [string, string][];
  body: Json;
}

export class Recording {
  readonly answers: Answer[] = [];
  private readonly files: CaseFiles;
  private readonly folder: string;

  /** The files in results are added to `files`, below `folder`. */
  constructor(files: CaseFiles, folder: string) {
    this.files = files;
    this.folder = folder;
  }

  async add(db: Db, tree: Traced[]): Promise<void> {
    for (const { effects, scope } of tree) {
      for (const asked of effects.filter(wentOutside)) {
        const { outcome = {} } = asked;
        const pattern = fill(patternOf(asked), asked.name === "http.fetch" ? {} : scope.context);
        if ("error" in outcome) {
          this.answers.push({
            ...pattern,
            error: outcome.error.message || "It failed.",
            code: outcome.error.code,
          });
          continue;
        }
        const result = await this.withPaths(db, outcome.value);
        const fields = asked.name === "http.fetch" ? responseOf(result as unknown as Fetched) : { result };
        this.answers.push({ ...pattern, ...fields });
      }
    }
  }

  /** Returns the path that it has in the case. Its name stays, as far as every file system takes it. */
  async keep(db: Db, file: Pick<StoredFile, "hash" | "name">): Promise<string> {
    const content = await readFile(db, file);
    const name = file.name.replace(/[\p{Cc}/\\:*?"<>|]|^\.|[. ~]$/gu, "_").slice(-100) || "file";
    const taken = this.files.get(`${this.folder}/${name}`);
    const isFree = !taken || content.equals(taken);
    const path = isFree ? `${this.folder}/${name}` : `${this.folder}/${file.hash.slice(0, 8)}/${name}`;
    this.files.set(path, content);
    return path;
  }

  /** The value as wire text has it, with a path in place of each file's reference. */
  private async withPaths(db: Db, wire: string | undefined): Promise<Json | undefined> {
    if (wire === undefined) return undefined;
    const tags: { $file: unknown }[] = [];
    const value = JSON.parse(wire, (_key, item) => {
      if (Object.hasOwn(Object(item), "$file")) tags.push(item);
      return item;
    });
    for (const tag of tags) tag.$file = await this.keep(db, tag.$file as StoredFile);
    return value;
  }
}

function wentOutside({ name, outcome, class: effectClass, hasChild }: Asked): boolean {
  if (!outcome || !effectClass || hasChild || INTERNAL_TOOL.test(name)) return false;
  // An agent's list of hosts refuses such a request in a case too.
  if (name === "http.fetch" && "error" in outcome && outcome.error.code === "forbidden") return false;
  return name === "http.fetch" || name.startsWith("tools.") || OUTSIDE_EFFECTS.includes(name);
}

/** A model words a search, a form or a message anew each time. So those are known by their other fields, and their order. */
function patternOf({ name, input, class: effectClass }: Asked): Pick<Answer, "call" | "with"> {
  if (name === "http.fetch") {
    const { method, url, body = [] } = decode(input) as { method: string; url: string; body?: unknown[] };
    const sent = body.every((part) => typeof part === "string") ? bodyAsInput(body.join("")) : undefined;
    return { call: `${method} ${new URL(url).href}`, with: withoutProse(sent) };
  }
  const call = plainName(name);
  if (call === "web.search" || call === "widget" || input === undefined) return { call };
  const given = decodeAsJson(input);
  return {
    call,
    with: effectClass === "read" || call === "shell.run" ? unlessEmpty(given) : withoutProse(given),
  };
}

/** JSON as data, and any other body as its text. */
export function bodyAsInput(text: string): Json | undefined {
  try {
    return parseExactly(text) as Json;
  } catch {
    return text || undefined;
  }
}

function withoutProse(input: Json | undefined): Json | undefined {
  if (typeof input === "string") return /\s/.test(input) ? undefined : input;
  if (typeof input !== "object" || input === null) return input;
  if (Array.isArray(input)) {
    const items = input.map(withoutProse);
    return items.includes(undefined) ? undefined : (items as Json[]);
  }
  const fields = Object.entries(input).map(([key, item]) => [key, withoutProse(item)]);
  return unlessEmpty(Object.fromEntries(fields.filter(([, item]) => item !== undefined)));
}

function unlessEmpty(input: Json): Json | undefined {
  return JSON.stringify(input) === "{}" ? undefined : input;
}

function responseOf({ status, headers: all, body }: Fetched): Pick<Answer, "status" | "headers" | "result"> {
  const headers = Object.fromEntries(all.filter(([name]) => KEPT_HEADERS.includes(name.toLowerCase())));
  const isJson = typeof body === "string" && /^application\/json\b/i.test(headers["content-type"] ?? "");
  // As data, a long integer would come back as text, and a key that looks like a tag as that tag.
  const data = isJson && quoteLongIntegers(body) === body && !body.includes('"$') && bodyAsInput(body);
  const isData = typeof data === "object" && data !== null;
  if (isData) delete headers["content-type"];
  return {
    status: status === 200 ? undefined : status,
    headers: Object.keys(headers).length > 0 ? headers : undefined,
    result: isData ? data : body,
  };
}
