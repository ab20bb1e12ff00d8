// Reads the document that an entry names, once, when its agent is added.

import { readFile, stat } from "node:fs/promises";
import { resolve } from "node:path";
import { z } from "zod";
import { messageOf } from "../../base/errors.ts";
import { parseExactly } from "../../base/exact-json.ts";
import { MiB } from "../../base/limits.ts";
import { grouped } from "../../base/measure.ts";
import { decodeUtf8 } from "../../base/text.ts";
import { parseYaml } from "../../base/yaml.ts";
import { httpUrl } from "../../effects/http/redirects.ts";
import { requireSuccess } from "./call-response.ts";
import { faultInDocument, type Node, nodeOf } from "./openapi-document.ts";
import type { ReadFile, ToolParts } from "./tool.ts";

const MAX_BYTES = 16 * MiB;

/** `read` is absent where no file may be read, as for a definition that came over HTTP. */
export async function readDocument(
  source: string,
  { http, store }: ToolParts,
  read: ReadFile = refuseFile,
): Promise<{ document: Node; url?: string }> {
  const url = httpUrl.safeParse(source).data;
  if (!url) return { document: parseDocument(source, await read(source)) };
  let size = 0;
  const take = (bytes: number): void => {
    size += bytes;
    // A compressed body is counted before and after.
    requireSize(size / 2);
  };
  const response = await http.request({
    url,
    method: "GET",
    headers: [],
    signal: new AbortController().signal,
    work: store.work,
    take,
  });
  requireSuccess(response);
  requireSize(response.body.length);
  return { document: parseDocument(source, response.body), url: response.url };
}

function requireSize(bytes: number): void {
  if (bytes > MAX_BYTES) {
    throw faultInDocument(`The document has more than ${grouped(MAX_BYTES)} bytes. Give a part of it.`);
  }
}

function refuseFile(): never {
  throw faultInDocument(
    'Only a deploy, "anyrt agent add" and the option "folder" read files, and the last two not on a server. ' +
      "Give a URL, or the document.",
  );
}

export function readerOf(folder: string): ReadFile {
  const unreadable = (error: unknown): never => {
    throw faultInDocument(`The document cannot be read: ${messageOf(error)}.`);
  };
  return async (path) => {
    const file = resolve(folder, path);
    requireSize((await stat(file).catch(unreadable)).size);
    return readFile(file).catch(unreadable);
  };
}

export function parseDocument(source: string, bytes: Uint8Array): Node {
  try {
    // The large ones are JSON, which this reads far faster than a YAML parser.
    return nodeOf(parseExactly(decodeUtf8(bytes) ?? ""));
  } catch {
    const result = parseYaml(source, bytes, z.unknown(), { isForeign: true });
    if ("data" in result) return nodeOf(result.data);
    throw faultInDocument(
      result.faults.map(({ file, line, message }) => `${file}:${line}: ${message}`).join("; "),
    );
  }
}
