// Loads the files that a request refers to. Messages and traces hold only references.

import { LRUCache } from "lru-cache";
import { AnyrtError } from "../../base/errors.ts";
import { FileReference, MAX_MEDIA_BYTES } from "../../base/file-reference.ts";
import { grouped } from "../../base/measure.ts";
import { shown } from "../../base/strict.ts";
import { decodeUtf8 } from "../../base/text.ts";
import { CONTENT_PRICES } from "../../work/prices.ts";
import type { Work } from "../../work/work.ts";
import { IMAGE_FORMATS, mediaTypeOf } from "../files/media.ts";
import type { Message, ModelRequest, Part, PartOf, Reply } from "./messages.ts";

/** Past this many, Anthropic takes only small images. */
const MAX_FILES_IN_CHAT = 20;
/** A file is in memory as base64, as part of the request's JSON, and as the bytes of that. */
const COPIES = 3;
const TOO_OLD = "is no longer shown, to make room for later ones.";
const REFUSED =
  'is not shown, because your provider did not take it. In a cell, use("llm@v1").read(file, prompt) asks ' +
  'the "vision" model. If that fails too, tell the user.';

type FilePart = PartOf<"file">;

interface Loader {
  read(file: FileReference): Promise<Buffer>;
  /** Counts bytes as in memory. */
  take(bytes: number): void;
  work: Work;
}

export function fileBytesOf({ messages }: ModelRequest): number {
  return sizeOf(filePartsOf(messages));
}

/** Images and PDFs get their content and their real type, and a text file becomes text. */
export async function withContents(
  request: ModelRequest,
  { read, take, work }: Loader,
): Promise<ModelRequest> {
  const parts = filePartsOf(request.messages);
  if (parts.length === 0) return request;
  const size = sizeOf(parts);
  if (size > MAX_MEDIA_BYTES) {
    const fix = "Send fewer or smaller ones; read text in slices.";
    const message = `The files have ${grouped(size)} bytes, and one request takes ${grouped(MAX_MEDIA_BYTES)}.`;
    throw new AnyrtError("too_large", `${message} ${fix}`);
  }
  take(size * COPIES);
  work.charge(size * CONTENT_PRICES.bodyByte);
  const contents = new Map<string, string>();
  const sent = new Map<Part, Part>();
  for (const part of parts) {
    const content = await read(part.file);
    await work.pause();
    const type = mediaTypeOf(content);
    // Given bytes, the SDK would make base64 of them one at a time.
    if (type) contents.set(part.file.hash, content.toString("base64"));
    sent.set(
      part,
      type ? { ...part, file: new FileReference({ ...part.file, type }) } : asText(part, content),
    );
  }
  return { ...replaced(request, sent), contents };
}

function asText({ file }: FilePart, content: Buffer): Part {
  const text = decodeUtf8(content);
  if (text !== undefined && !text.includes("\0"))
    return { type: "text", text: `The file ${shown(file.name)}:\n${text}` };
  throw new AnyrtError(
    "unsupported_file",
    `${shown(file.name)} is not a PDF, UTF-8 text or a ${IMAGE_FORMATS} image. ` +
      'Pass the markdown that use("documents@v1").read(file) gives of a workbook, a Word file or other text.',
  );
}

/** A chat sends its images again at each step, so one that a model refuses would end every later turn. */
export class ChatImages {
  private readonly refused = new LRUCache<string, true>({ max: 10_000, ttl: 3_600_000 });

  /** Calls with the images that fit. After a refusal it leaves out the latest, and then all. */
  async send(
    model: string,
    request: ModelRequest,
    call: (sent: ModelRequest) => Promise<Reply>,
  ): Promise<Reply> {
    const keyOf = ({ file }: FilePart): string => `${model} ${file.hash}`;
    const all = filePartsOf(request.messages);
    const known = all.filter((part) => this.refused.has(keyOf(part)));
    const fitting = latestThatFit(all);
    const sendable = fitting.filter((part) => !known.includes(part));
    const replied = request.messages.findLastIndex(({ role }) => role === "assistant");
    const latest = filePartsOf(request.messages.slice(replied + 1)).filter((part) => sendable.includes(part));
    const tries = [[], latest, sendable].filter(
      (parts, index, list) => parts.length !== list[index - 1]?.length,
    );

    for (;;) {
      const leftOut = tries.shift() ?? [];
      const notes = new Map<Part, Part>();
      for (const part of all.filter((other) => !fitting.includes(other)))
        notes.set(part, note(part, TOO_OLD));
      for (const part of [...known, ...leftOut]) notes.set(part, note(part, REFUSED));
      try {
        const reply = await call(replaced(request, notes));
        for (const part of leftOut) this.refused.set(keyOf(part), true);
        return reply;
      } catch (error) {
        const isRefusal = error instanceof AnyrtError && /^(request_refused|\w+_file)$/.test(error.code);
        if (!isRefusal || tries.length === 0) throw error;
      }
    }
  }
}

/** Each cut loses the provider's cache, so it goes down to half. A history that only grows is cut at the same places. */
function latestThatFit(parts: FilePart[]): FilePart[] {
  const kept: FilePart[] = [];
  const isOver = (share: number): boolean =>
    kept.length > MAX_FILES_IN_CHAT * share || sizeOf(kept) > MAX_MEDIA_BYTES * share;
  for (const part of parts.filter(({ file }) => file.size <= MAX_MEDIA_BYTES)) {
    kept.push(part);
    if (isOver(1)) while (kept.length > 1 && isOver(0.5)) kept.shift();
  }
  return kept;
}

function note({ file }: FilePart, words: string): Part {
  return { type: "text", text: `[The image ${shown(file.name)} ${words}]`, note: true };
}

function filePartsOf(messages: Message[]): FilePart[] {
  return messages.flatMap(({ parts }) => parts.filter((part) => part.type === "file"));
}

function sizeOf(parts: FilePart[]): number {
  return parts.reduce((sum, { file }) => sum + file.size, 0);
}

function replaced(request: ModelRequest, by: Map<Part, Part>): ModelRequest {
  const messages = request.messages.map((message) => ({
    ...message,
    parts: message.parts.map((part) => by.get(part) ?? part),
  }));
  return { ...request, messages };
}
