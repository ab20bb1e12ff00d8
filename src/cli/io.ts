import type { Readable, Writable } from "node:stream";
import type { ReadStream, WriteStream } from "node:tty";
import type { Env } from "../base/home.ts";

/** Each has a terminal's members only if it is one. */
type InputStream = Readable & Partial<Pick<ReadStream, "isTTY" | "setRawMode">>;
export type OutputStream = Writable & Partial<Pick<WriteStream, "isTTY" | "columns" | "rows" | "hasColors">>;

/** What a command takes from its process. Only the time zone and the user's home folder are not in it. */
export interface Io {
  env: Env;
  /** Where relative paths start. Absent: in the process's own folder. */
  cwd?: string;
  stdin: InputStream;
  stdout: OutputStream;
  stderr: OutputStream;
  nodeVersion: string;
  /** Aborts at Ctrl-C or SIGTERM. Until the first call, those end the process, as they must at a prompt. */
  stopSignal(): AbortSignal;
  /** Does what Ctrl-Z does, and returns when the shell brings the process back. */
  suspend?(): void;
  /** Hands the process's warnings to `listener`, and Node no longer prints them. */
  takeWarnings?(listener: (message: string) => void): void;
}
