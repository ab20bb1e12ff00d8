// What a kernel needs of Node beyond the web's standards. The small package is built with standalone/platform.ts in
// this file's place. Kernels' traces hold the results, so the two must agree on every input.

import { createHash } from "node:crypto";
import { createContext, Script } from "node:vm";

export { isUtf8 } from "node:buffer";
export { domainToASCII as domainToAscii } from "node:url";

export type HashName = "sha1" | "sha256" | "sha384" | "sha512";

export function hash(name: HashName, bytes: Uint8Array): Uint8Array {
  return createHash(name).update(bytes).digest();
}

export function shake256(text: string, outputLength: number): Uint8Array {
  return createHash("shake256", { outputLength }).update(text).digest();
}

export function encodeText(text: string, encoding: "utf8" | "latin1" | "base64"): Uint8Array {
  return Buffer.from(text, encoding);
}

/** A byte order mark stays, and so does half a surrogate pair in UTF-16. */
export function decodeText(bytes: Uint8Array, encoding: "utf8" | "utf16le" | "latin1" | "base64"): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString(encoding);
}

/** Calls `then` once the event loop has had a turn. */
export function inNextTurn(then: () => void): void {
  setImmediate(then);
}

const CALL = new Script("work()");
let sandbox: { work?: () => unknown } | undefined;

/** Only V8 itself can stop a pattern that is being matched. `undefined`: it was stopped. */
export function within<Result>(timeoutMs: number, work: () => Result): Result | undefined {
  sandbox ??= createContext({});
  sandbox.work = work;
  try {
    return CALL.runInContext(sandbox, { timeout: timeoutMs }) as Result;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ERR_SCRIPT_EXECUTION_TIMEOUT") return undefined;
    throw error;
  } finally {
    sandbox.work = undefined;
  }
}
