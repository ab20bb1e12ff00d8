import { createHash, randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { link, readFile, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { AnyrtError } from "../base/errors.ts";
import { flushFolder } from "../base/flush.ts";
import type { Env } from "../base/home.ts";

export const MIN_KEY_CHARS = 32;

/** Gives the key that secrets are encrypted with: `ANYRT_SECRET_KEY`, else the one in `file`, made on first use. */
export function secretKey(file: string | undefined, env: Env): () => Promise<Buffer> {
  let text: string | undefined = env.ANYRT_SECRET_KEY?.trim() || undefined;
  const source = text === undefined ? file : "ANYRT_SECRET_KEY";
  return async () => {
    text ??= file === undefined ? randomBytes(32).toString("hex") : await keyIn(file);
    if (text.length >= MIN_KEY_CHARS) return createHash("sha256").update(text).digest();
    const fix = 'Make one with "openssl rand -hex 32".';
    throw new AnyrtError(
      "invalid_secret_key",
      `The key in ${source} needs ${MIN_KEY_CHARS} characters. ${fix}`,
    );
  };
}

/** Every process on a shared store needs the same key, so none may make one up. */
export function sharedSecretKey(env: Env): () => Promise<Buffer> {
  if (env.ANYRT_SECRET_KEY?.trim()) return secretKey(undefined, env);
  return async () => {
    const fix = 'Give every process the same one, made with "openssl rand -hex 32".';
    throw new AnyrtError("invalid_secret_key", `On PostgreSQL, secrets need ANYRT_SECRET_KEY. ${fix}`);
  };
}

async function keyIn(file: string): Promise<string> {
  if (!existsSync(file)) await makeKey(file);
  return (await readFile(file, "utf8")).trim();
}

/** A link appears whole or fails, so processes that start together agree on one key. */
async function makeKey(file: string): Promise<void> {
  const draft = `${file}.${randomBytes(6).toString("hex")}`;
  await writeFile(draft, `${randomBytes(32).toString("hex")}\n`, { mode: 0o600, flush: true });
  try {
    await link(draft, file);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  } finally {
    await rm(draft);
  }
  await flushFolder(dirname(file));
}
