// The globals of cells and programs. Reference it with `"types": ["anyrt/guest"]`.
/// <reference path="./guest-csv.d.ts" />
/// <reference path="./guest-data.d.ts" />
/// <reference path="./guest-dom.d.ts" />
/// <reference path="./guest-web.d.ts" />
/// <reference path="./guest-fetch.d.ts" />

/**
 * Loads a program. `name@vN` is looked up in the working space and then in the overlays, and
 * `alias:name@vN` in that space only. Inside an overlay's program, `name@vN` means that overlay.
 */
// biome-ignore lint/suspicious/noExplicitAny: a program's type is not known from its spec
declare function use<Program = any>(spec: string): Program;

/** Describes a program, a method, a bound object or a global. With no argument, lists the programs. */
declare function help(topic?: unknown): string;

/** The name of the working space. */
declare const space: string;

/** What a program exports as `__any_connection__`: the service that `anyrt connect NAME` signs in to. */
interface ConnectionDeclaration {
  /** Also the name of the secret. */
  name: string;
  /** Unless `connections.NAME.baseUrl` is set. The secret may go to its host. */
  baseUrl: string;
  /** Other hosts that the secret may go to. They do not count once the base URL is set to another. */
  hosts?: readonly string[];
  /** Where to get a token, or an OAuth client. */
  help?: string;
  /** Absent: it takes a token. */
  oauth?: {
    authorizationUrl: string;
    tokenUrl: string;
    scopes?: readonly string[];
    /** Absent: the user gives one. */
    clientId?: string;
    /** More of the authorization URL's query. */
    parameters?: Record<string, string>;
  };
}

/** A declared service's base URL, with no slash at its end. Rejects with `not_connected` if it has no credential. */
declare function connectedUrl(declaration: ConnectionDeclaration): Promise<string>;

/** Gives a file to the user; an image is shown to the model too. A cell can show 20. */
declare function show(file: Blob | Uint8Array | ArrayBuffer): void;

/** A file that the user has sent in this chat. */
declare function chatFile(name: string): Promise<File>;

/** What recent digests had to cut, under the number that each digest names. */
declare const $cut: Record<number, { value: unknown; output: string[]; error: unknown }>;

/** What is printed comes with the cell's result. Every level prints alike. */
declare const console: Record<
  | "log"
  | "info"
  | "warn"
  | "error"
  | "debug"
  | "trace"
  | "dir"
  | "table"
  | "group"
  | "groupCollapsed"
  | "groupEnd",
  (...values: unknown[]) => void
> & {
  assert(condition: unknown, ...values: unknown[]): void;
  clear(): void;
  count(label?: string): void;
  countReset(label?: string): void;
  time(label?: string): void;
  timeLog(label?: string): void;
  timeEnd(label?: string): void;
};

/** Waits. A long wait parks the run, which then holds no thread and no memory. */
declare function sleep(ms: number): Promise<void>;

/** A cell ends only when its timers have fired or been cleared. */
declare function setTimeout<Values extends unknown[]>(
  callback: (...values: Values) => unknown,
  ms?: number,
  ...values: Values
): number;
/** Repeats until it is cleared, and the cell does not end before that. */
declare const setInterval: typeof setTimeout;
/** Stops a timer. */
declare function clearTimeout(id: number | undefined): void;
/** Stops an interval. */
declare const clearInterval: typeof clearTimeout;
/** A timer with no delay. */
declare function setImmediate<Values extends unknown[]>(
  callback: (...values: Values) => unknown,
  ...values: Values
): number;
/** Stops what `setImmediate` began. */
declare const clearImmediate: typeof clearTimeout;
/** Calls back before any timer does. */
declare function queueMicrotask(callback: () => void): void;

interface ErrorConstructor {
  captureStackTrace(target: object, above?: { name: string }): void;
}

interface SymbolConstructor {
  readonly dispose: unique symbol;
  readonly asyncDispose: unique symbol;
}
