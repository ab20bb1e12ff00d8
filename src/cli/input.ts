import { createReadStream } from "node:fs";
import { basename } from "node:path";
import { AnyrtError, messageOf } from "../base/errors.ts";
import { MiB } from "../base/limits.ts";
import { grouped } from "../base/measure.ts";
import { decodeUtf8, NOT_UTF8 } from "../base/text.ts";
import { MAX_FILE_BYTES } from "../store/files.ts";
import type { Invocation } from "./invocation.ts";

const MAX_TEXT_BYTES = 64 * MiB;
const MAX_SECRET_BYTES = 64 * 1024;

/** Reads a file, or standard input for "-". It stops at the limit, so an endless pipe is refused too. */
export async function readBytes(cli: Invocation, path: string, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of path === "-" ? cli.io.stdin : createReadStream(cli.path(path))) {
      size += chunk.length;
      if (size > maxBytes) break;
      chunks.push(chunk);
    }
  } catch (cause) {
    throw new AnyrtError("unreadable_file", `Cannot read ${nameOf(path)}: ${messageOf(cause)}.`, { cause });
  }
  if (size <= maxBytes) return Buffer.concat(chunks);
  throw new AnyrtError(
    "too_large",
    `Cannot read ${nameOf(path)}: it has more than ${grouped(maxBytes)} bytes.`,
  );
}

export async function readText(
  cli: Invocation,
  path: string,
  maxBytes: number = MAX_TEXT_BYTES,
): Promise<string> {
  const text = decodeUtf8(await readBytes(cli, path, maxBytes));
  if (text !== undefined) return text;
  throw new AnyrtError("unreadable_file", `Cannot read ${nameOf(path)}: it ${NOT_UTF8}`);
}

/** For a turn. Each is named as it is in its folder, and standard input is "stdin". */
export async function readFiles(cli: Invocation, paths: string[]): Promise<File[]> {
  const files: File[] = [];
  for (const path of paths) {
    const bytes = (await readBytes(cli, path, MAX_FILE_BYTES)) as Buffer<ArrayBuffer>;
    files.push(new File([bytes], path === "-" ? "stdin" : basename(path)));
  }
  return files;
}

/** From a hidden prompt or standard input, without the space and the line end that `echo` and pasting add. */
export async function readSecret(cli: Invocation, message: string): Promise<string> {
  const { stdin, stderr } = cli.io;
  if (!stdin.isTTY) return (await readText(cli, "-", MAX_SECRET_BYTES)).trim();
  const { default: password } = await import("@inquirer/password");
  return (await password({ message }, { input: stdin, output: stderr })).trim();
}

function nameOf(path: string): string {
  return path === "-" ? "standard input" : path;
}
