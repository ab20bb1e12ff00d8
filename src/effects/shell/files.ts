// Files are read and written by commands. A link that is swapped in after the check of a path then leads no
// further than any command can go.

import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { AnyrtError } from "../../base/errors.ts";
import { flushFile, flushFolders } from "../../base/flush.ts";
import { randomId } from "../../base/ids.ts";
import { grouped } from "../../base/measure.ts";
import { shown } from "../../base/strict.ts";
import type { Work } from "../../work/work.ts";
import { decodeFile } from "../files/text.ts";
import { type Edits, editText } from "./edit.ts";
import type { Terms } from "./process.ts";
import type { Shell } from "./shell.ts";

const MISSING = 90;
const NOT_A_FILE = 91;
const READ = `[ -e "$1" ] || exit ${MISSING}; [ -f "$1" ] || exit ${NOT_A_FILE}; exec head -c "$2" "$1"`;
/** Through a copy, so that the file keeps its mode and is never half written. */
const DRAFT = `
  [ ! -e "$1" ] || [ -f "$1" ] || exit ${NOT_A_FILE}
  mkdir -p "$2" && { [ ! -e "$1" ] || cp -p "$1" "$3"; } && cat > "$3" &&
    [ "$(wc -c < "$3")" -eq "$4" ] || exit 1`;
const REPLACE = `exec mv -f "$1" "$2"`;
const BOM = "\uFEFF";

export interface FileCall extends Pick<Terms, "timeoutMs"> {
  work: Work;
  shell: Shell;
  path: string;
  maxBytes: number;
}

export async function readBytes(call: FileCall): Promise<Buffer> {
  const { shell, path, maxBytes } = call;
  const bytes = await script(call, READ, [await shell.locate(path), String(maxBytes + 1)]);
  if (bytes.length <= maxBytes) return bytes;
  const fix = "Take a part of it with a command, such as grep or sed -n.";
  throw new AnyrtError("too_large", `${shown(path)} has more than ${grouped(maxBytes)} bytes. ${fix}`);
}

export async function readText(call: FileCall, encoding: string | undefined): Promise<string> {
  return textOf(call, await readBytes(call), encoding);
}

export async function writeFile(call: FileCall, content: string | Uint8Array): Promise<void> {
  const path = await call.shell.locate(call.path);
  const copy = join(dirname(path), `.${randomId("anyrt")}`);
  try {
    await script(call, DRAFT, [path, dirname(path), copy, String(Buffer.byteLength(content))], content);
    // By the host, since no command flushes one file on every system.
    await flushFile(copy).catch(({ code }: NodeJS.ErrnoException) => {
      throw new AnyrtError("file_failed", `${shown(call.path)} cannot be written to the disk: ${code}.`);
    });
    await script(call, REPLACE, [copy, path]);
  } catch (error) {
    await rm(copy, { force: true }).catch(() => {});
    throw error;
  }
  await flushFolders(dirname(path), call.shell.folder);
}

/** The file keeps its byte order mark. */
export async function editFile(call: FileCall, edits: Edits): Promise<void> {
  const bytes = await readBytes(call);
  const text = await textOf(call, bytes, undefined);
  const mark = bytes.toString("utf8", 0, 3) === BOM ? BOM : "";
  await writeFile(call, mark + (await call.work.run(editText, { text, edits })));
}

function textOf({ path, work }: FileCall, bytes: Buffer, encoding: string | undefined): Promise<string> {
  const fix =
    'Use read(path, { encoding: "windows-1252" }) or "utf-16le", or read_bytes(path), and then write().';
  return decodeFile(bytes, { name: path, encoding, fix }, work);
}

async function script(
  call: FileCall,
  source: string,
  args: string[],
  stdin?: Terms["stdin"],
): Promise<Buffer> {
  const { shell, path, maxBytes, work, timeoutMs } = call;
  const terms = { stdin, work, timeoutMs, keepBytes: maxBytes + 1 };
  const { exitCode, stdout, stderr, stopped } = await shell.run(
    ["/bin/sh", "-c", source, "sh", ...args],
    terms,
  );
  if (exitCode === 0) return stdout.bytes();
  if (exitCode === MISSING)
    throw new AnyrtError("not_found", `No file ${shown(path)} is in ${shell.folder}.`);
  if (exitCode === NOT_A_FILE) {
    throw new AnyrtError("not_a_file", `${shown(path)} is not a regular file. List a folder with run("ls").`);
  }
  throw new AnyrtError("file_failed", `${shown(path)} cannot be used: ${stopped ?? stderr.text().trim()}`);
}
