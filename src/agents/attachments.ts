// The files that a user sends with a message. The model is told of each, and its cells get them by name.

import { isUtf8 } from "node:buffer";
import { z } from "zod";
import { AnyrtError } from "../base/errors.ts";
import { numbered } from "../base/file-names.ts";
import { FileReference, MAX_MEDIA_BYTES, type StoredFile, storedFileSchema } from "../base/file-reference.ts";
import { grouped } from "../base/measure.ts";
import { choices, shown } from "../base/strict.ts";
import { storable } from "../base/text.ts";
import { bufferOf, compoundRefusal, kindOf, type Source } from "../documents/source.ts";
import { defineEffect, type Effect } from "../effects/effect.ts";
import type { HostFiles } from "../effects/files/host-files.ts";
import { mediaTypeOf, PDF } from "../effects/files/media.ts";
import type { Part } from "../effects/llm/messages.ts";
import { holdFiles } from "../store/files.ts";
import type { Db, Tx } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import { type Chat, chatId } from "./chats.ts";

export const MAX_FILES = 20;
const MAX_NAME_CHARS = 255;
const MAX_PREVIEW_CHARS = 1000;
const MAX_PREVIEWS_CHARS = 4000;
const HEX_BYTES = 16;

const attachment: z.ZodType<File | StoredFile, File | StoredFile> = z
  .union([z.instanceof(File), storedFileSchema], {
    error: 'expected a File, as in new File([bytes], "bank.csv"), or a file from a result',
  })
  .refine(
    ({ name }) => /^[^\p{Cc}\p{Cs}]+$/u.test(name) && name.length <= MAX_NAME_CHARS,
    `expected a name of 1 to ${MAX_NAME_CHARS} characters, on one line`,
  );

export const attachmentsSchema = z.array(attachment).max(MAX_FILES, `expected at most ${MAX_FILES} files`);

/** Stores the files for the chat, and returns the parts that tell a model of them. */
export async function attach(
  { store, files }: { store: Store; files: HostFiles },
  chat: Chat,
  given: z.output<typeof attachmentsSchema>,
  { hasDocuments }: { hasDocuments: boolean },
): Promise<Part[]> {
  const previewChars = Math.min(MAX_PREVIEW_CHARS, Math.floor(MAX_PREVIEWS_CHARS / given.length));
  const parts: Part[] = [];
  for (const each of given) {
    const stored = each instanceof File ? await files.keep(chat.space, each) : new FileReference(each);
    const content = await files.read(chat.space, stored);
    const media = mediaTypeOf(content);
    const file = await store.write(
      (tx) => register(tx, chat, { ...stored, type: media ?? stored.type }),
      [`space ${chat.space}`],
    );
    const isShown = media !== undefined && media !== PDF && file.size <= MAX_MEDIA_BYTES;
    const facts = [file.type.slice(0, MAX_NAME_CHARS), `${grouped(file.size)} bytes`]
      .filter(Boolean)
      .join(", ");
    const words = [
      `The user sent a file (${facts}). ${callFor(file.name)}`,
      ...(media && media !== PDF ? [] : adviceOn({ ...file, content }, hasDocuments, previewChars)),
      ...(media && media !== PDF && !isShown ? ["The image is too large to be shown."] : []),
    ];
    parts.push({ type: "text", text: `[${words.join(" ")}]`, note: true });
    if (isShown) parts.push({ type: "file", file });
  }
  return parts;
}

/** Those of a chat's files that were sent with these parts. */
export function sentWith<Named extends { name: string }>(parts: Part[], files: Named[]): Named[] {
  const notes = parts.flatMap((part) => (part.type === "text" && part.note ? part.text : []));
  return files.filter(({ name }) => notes.some((note) => note.includes(callFor(name))));
}

function callFor(name: string): string {
  return `In a cell, await chatFile(${JSON.stringify(name)}) gives it as a File.`;
}

/** Which call reads it, and how a text begins. */
function adviceOn(source: Source, hasDocuments: boolean, previewChars: number): string[] {
  const kind = kindOf(source);
  const content = bufferOf(source.content);
  const call = (method: string, what: string): string => `use("documents@v1").${method}(file) ${what}.`;
  if (kind === "compound") return [compoundRefusal(source).message];
  if (kind === "pdf")
    return hasDocuments
      ? [call("read", "gives its text")]
      : ['use("llm@v1").read(file, prompt) reads a PDF.'];
  if (kind === "zip") {
    if (!hasDocuments) return ["It is an archive or an Office file, which none of your programs reads."];
    const isArchive = /\.zip$/i.test(source.name) || !content.includes("_rels/.rels");
    if (isArchive) return [call("unzip", "gives the files in it")];
    return [
      content.includes("xl/workbook") ? call("read_table", "gives its rows") : call("read", "gives its text"),
    ];
  }
  const preview = previewOf(content, previewChars);
  if (!hasDocuments || kind === "binary") return [preview];
  if (kind !== "text") return [call("read", "gives its text"), preview];
  return /\.[ct]sv$/i.test(source.name) ? [call("read_table", "gives its rows"), preview] : [preview];
}

/** The text is quoted, so that nothing in it can pass for the runtime's words. */
function previewOf(content: Buffer, maxChars: number): string {
  const start = content.subarray(0, maxChars * 4);
  const howToRead = 'read it with text(encoding), such as "windows-1252" or "utf-16le", or with bytes()';
  if (start.includes(0)) {
    return `It is not UTF-8 text: ${howToRead}. It begins, in hex: ${start.toString("hex", 0, HEX_BYTES)}`;
  }
  const text = new TextDecoder().decode(start);
  const isWhole = start.length === content.length && text.length <= maxChars;
  const quoted = JSON.stringify(text.slice(0, maxChars).toWellFormed());
  const warning = isUtf8(content) ? "" : `It is not UTF-8: ${howToRead}. `;
  return `${warning}${isWhole ? "All of it" : "It begins"}: ${quoted}`;
}

/** Another file of the same name stays, and this one becomes "name (2).csv". */
async function register(
  tx: Tx,
  chat: Chat,
  { hash, name: wanted, type, size }: FileReference,
): Promise<FileReference> {
  await holdFiles(tx, { id: chatId(chat), space: chat.space }, [hash]);
  for (let number = 1; ; number++) {
    const name = numbered(wanted, number);
    const taken = await findFile(tx, chat, name);
    if (taken?.hash === hash) return taken;
    if (taken) continue;
    await tx
      .insertInto("chat_files")
      .values({ chat_id: chatId(chat), name, hash, type, size })
      .execute();
    return new FileReference({ hash, name, type, size });
  }
}

async function findFile(db: Db, chat: Chat, name: string): Promise<FileReference | undefined> {
  const ofChat = db.selectFrom("chat_files").selectAll().where("chat_id", "=", chatId(chat));
  const row = await ofChat.where("name", "=", name).executeTakeFirst();
  return row && new FileReference(row);
}

export function chatFileEffect(): Effect {
  return defineEffect({
    name: "chat.file",
    class: "read",
    cost: "metered",
    input: z.object({ name: z.string("expected a file's name") }),
    async run({ name: given }, { space, scope, store: { db } }) {
      if (typeof scope.chat !== "string")
        throw new AnyrtError("unknown_file", "This run is in no chat, so no user has sent it a file.");
      const chat = { space, name: scope.chat };
      // No file has a longer name, however its accents are stored.
      const name = given.slice(0, 2 * MAX_NAME_CHARS);
      const exact = await findFile(db, chat, storable(name));
      if (exact?.name === name) return exact;
      const rows = await db
        .selectFrom("chat_files")
        .selectAll()
        .where("chat_id", "=", chatId(chat))
        .execute();
      // macOS stores an accent apart from its letter, and a model writes them as one.
      const row = rows.find((each) => each.name.normalize() === name.normalize());
      if (row) return new FileReference(row);
      const names = choices(
        name,
        rows.map((each) => each.name),
      );
      throw new AnyrtError(
        "unknown_file",
        `No file ${shown(name)} was sent in this chat. There are: ${names}.`,
      );
    },
  });
}
