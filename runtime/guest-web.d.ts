// The web's globals, as far as a kernel has them.

type BufferSource = ArrayBuffer | ArrayBufferView;

/** An error of the web's APIs. Its `name` says which, as in "AbortError". */
declare class DOMException extends Error {
  constructor(message?: string, name?: string | { name?: string; cause?: unknown });
  readonly code: number;
}

interface EventInit {
  bubbles?: boolean;
  cancelable?: boolean;
}

/** What an EventTarget gives to its listeners. */
declare class Event {
  constructor(type: string, options?: EventInit);
  readonly type: string;
  readonly bubbles: boolean;
  readonly cancelable: boolean;
  readonly timeStamp: number;
  readonly defaultPrevented: boolean;
  readonly target: EventTarget | null;
  readonly currentTarget: EventTarget | null;
  preventDefault(): void;
  stopPropagation(): void;
  stopImmediatePropagation(): void;
}

/** An event that carries a value. */
declare class CustomEvent<Detail = unknown> extends Event {
  constructor(type: string, options?: EventInit & { detail?: Detail });
  readonly detail: Detail;
}

type EventListener = { handle(event: Event): unknown }["handle"] | { handleEvent(event: Event): unknown };

interface EventListenerOptions {
  capture?: boolean;
  once?: boolean;
  signal?: AbortSignal;
}

/** Calls its listeners for each event that is dispatched on it. */
declare class EventTarget {
  addEventListener(
    type: string,
    listener: EventListener | null,
    options?: boolean | EventListenerOptions,
  ): void;
  removeEventListener(
    type: string,
    listener: EventListener | null,
    options?: boolean | EventListenerOptions,
  ): void;
  dispatchEvent(event: Event): boolean;
}

/** Tells `fetch` or your own code to give up. */
declare class AbortSignal extends EventTarget {
  private constructor();
  static abort(reason?: unknown): AbortSignal;
  static any(signals: Iterable<AbortSignal>): AbortSignal;
  /** A cell does not wait for it. */
  static timeout(ms: number): AbortSignal;
  readonly aborted: boolean;
  readonly reason: unknown;
  onabort: ((event: Event) => unknown) | null;
  throwIfAborted(): void;
}

/** Makes a signal, and aborts it. */
declare class AbortController {
  readonly signal: AbortSignal;
  abort(reason?: unknown): void;
}

/** Parses an address, or resolves it against a base. */
declare class URL {
  constructor(url: string | URL, base?: string | URL);
  static canParse(url: string | URL, base?: string | URL): boolean;
  static parse(url: string | URL, base?: string | URL): URL | null;
  href: string;
  protocol: string;
  username: string;
  password: string;
  host: string;
  hostname: string;
  port: string;
  pathname: string;
  search: string;
  hash: string;
  readonly origin: string;
  readonly searchParams: URLSearchParams;
  toJSON(): string;
}

/** Reads and writes a query string. */
declare class URLSearchParams {
  constructor(init?: string | Iterable<readonly string[]> | Record<string, string>);
  readonly size: number;
  append(name: string, value: string): void;
  delete(name: string, value?: string): void;
  get(name: string): string | null;
  getAll(name: string): string[];
  has(name: string, value?: string): boolean;
  set(name: string, value: string): void;
  sort(): void;
  forEach(callback: (value: string, name: string, params: URLSearchParams) => void, self?: unknown): void;
  keys(): IterableIterator<string>;
  values(): IterableIterator<string>;
  entries(): IterableIterator<[string, string]>;
  [Symbol.iterator](): IterableIterator<[string, string]>;
}

interface TextEncoderEncodeIntoResult {
  read: number;
  written: number;
}

interface TextDecoderOptions {
  fatal?: boolean;
  ignoreBOM?: boolean;
}

interface TextDecodeOptions {
  stream?: boolean;
}

/** Text to UTF-8. */
declare class TextEncoder {
  readonly encoding: string;
  encode(text?: string): Uint8Array<ArrayBuffer>;
  encodeInto(text: string, target: Uint8Array): TextEncoderEncodeIntoResult;
}

/** Bytes to text, in UTF-8 or an encoding such as "windows-1252". */
declare class TextDecoder {
  constructor(label?: string, options?: TextDecoderOptions);
  readonly encoding: string;
  readonly fatal: boolean;
  readonly ignoreBOM: boolean;
  decode(bytes?: BufferSource, options?: TextDecodeOptions): string;
}

/** Base64 to Latin-1 text. For UTF-8: `Buffer.from(base64, "base64").toString()`. */
declare function atob(base64: string): string;
/** Latin-1 text to base64. For UTF-8: `Buffer.from(text).toString("base64")`. */
declare function btoa(latin1: string): string;
/** A deep copy, with its dates, maps, sets and bytes. */
declare function structuredClone<Value>(value: Value, options?: { transfer?: ArrayBuffer[] }): Value;

/** The run's clock, in whole milliseconds. */
declare const performance: { readonly timeOrigin: number; now(): number };

/** Hashes and random values. Those follow from the run's seed, so its trace gives them away. */
declare const crypto: {
  randomUUID(): string;
  getRandomValues<Integers extends ArrayBufferView>(array: Integers): Integers;
  readonly subtle: {
    /** SHA-1, SHA-256, SHA-384 or SHA-512. */
    digest(algorithm: string | { name: string }, data: BufferSource): Promise<ArrayBuffer>;
  };
};

interface Uint8ArrayConstructor {
  fromBase64(text: string, options?: { alphabet?: "base64" | "base64url" }): Uint8Array<ArrayBuffer>;
}

interface Uint8Array<TArrayBuffer extends ArrayBufferLike> {
  toBase64(options?: { alphabet?: "base64" | "base64url"; omitPadding?: boolean }): string;
}
