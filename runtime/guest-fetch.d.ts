// fetch, and the classes around it. A Blob or a File crosses to tools and programs by reference.

type BlobPart = string | BufferSource | Blob;

/** Bytes with a media type. A stored one stays on the host until it is read. */
declare class Blob {
  constructor(parts?: Iterable<BlobPart>, options?: { type?: string });
  readonly size: number;
  readonly type: string;
  slice(start?: number, end?: number, type?: string): Blob;
  /** With no encoding, a stored file that is not valid UTF-8 rejects with the code `invalid_encoding`. */
  text(encoding?: string): Promise<string>;
  /** An integer beyond 2^53 becomes its text. */
  // biome-ignore lint/suspicious/noExplicitAny: as for a response
  json(): Promise<any>;
  bytes(): Promise<Uint8Array<ArrayBuffer>>;
  arrayBuffer(): Promise<ArrayBuffer>;
}

/** A Blob with a name. It passes to tools, objects and `fetch` without being read. */
declare class File extends Blob {
  constructor(parts: Iterable<BlobPart>, name: string, options?: { type?: string; lastModified?: number });
  readonly name: string;
  readonly lastModified: number;
}

/** The fields and files of a form, as a body for `fetch`. */
declare class FormData {
  append(name: string, value: string | Blob, fileName?: string): void;
  set(name: string, value: string | Blob, fileName?: string): void;
  delete(name: string): void;
  get(name: string): string | File | null;
  getAll(name: string): (string | File)[];
  has(name: string): boolean;
  forEach(callback: (value: string | File, name: string, form: FormData) => void, self?: unknown): void;
  keys(): IterableIterator<string>;
  values(): IterableIterator<string | File>;
  entries(): IterableIterator<[string, string | File]>;
  [Symbol.iterator](): IterableIterator<[string, string | File]>;
}

type HeadersInit = Iterable<readonly string[]> | Record<string, string>;

/** The headers of a request or a response. Their names have no case. */
declare class Headers {
  constructor(init?: HeadersInit);
  append(name: string, value: string): void;
  set(name: string, value: string): void;
  delete(name: string): void;
  get(name: string): string | null;
  getSetCookie(): string[];
  has(name: string): boolean;
  forEach(callback: (value: string, name: string, headers: Headers) => void, self?: unknown): void;
  keys(): IterableIterator<string>;
  values(): IterableIterator<string>;
  entries(): IterableIterator<[string, string]>;
  [Symbol.iterator](): IterableIterator<[string, string]>;
}

/** A kernel has no streams. This gives the whole body as one chunk. */
interface BodyChunks extends AsyncIterable<Uint8Array> {
  cancel(): Promise<void>;
  getReader(): {
    read(): Promise<IteratorResult<Uint8Array, undefined>>;
    cancel(): Promise<void>;
    releaseLock(): void;
  };
}

type BodyInit = BlobPart | URLSearchParams | FormData | BodyChunks;

interface Body {
  readonly headers: Headers;
  readonly body: BodyChunks | null;
  readonly bodyUsed: boolean;
  text(): Promise<string>;
  /** An integer beyond 2^53 becomes its text. */
  // biome-ignore lint/suspicious/noExplicitAny: as in the DOM's types
  json(): Promise<any>;
  bytes(): Promise<Uint8Array<ArrayBuffer>>;
  arrayBuffer(): Promise<ArrayBuffer>;
  formData(): Promise<FormData>;
  blob(): Promise<Blob>;
  /** As `blob()`, with a name: the given one, else the server's, else the end of the URL's path. */
  file(name?: string): Promise<File>;
}

/** Names a stored secret, which the host adds to the request. */
type FetchAuth =
  | { type: "bearer"; secret: string }
  | { type: "basic"; secret: string; username?: string }
  | { type: "header"; secret: string; name: string; prefix?: string }
  | { type: "query"; secret: string; name: string };

interface RequestInit {
  method?: string;
  headers?: HeadersInit;
  body?: BodyInit | null;
  redirect?: "follow" | "manual" | "error";
  signal?: AbortSignal | null;
  auth?: FetchAuth;
  /** Sends this call's own key as `Idempotency-Key`, or in the header of the given name. */
  idempotencyKey?: boolean | string;
}

interface Request extends Body {
  readonly url: string;
  readonly method: string;
  readonly redirect: "follow" | "manual" | "error";
  readonly signal: AbortSignal;
  clone(): Request;
}

/** What `fetch` sends. */
declare const Request: new (input: string | URL | Request, init?: RequestInit) => Request;

interface ResponseInit {
  status?: number;
  statusText?: string;
  headers?: HeadersInit;
}

interface Response extends Body {
  readonly ok: boolean;
  readonly status: number;
  readonly statusText: string;
  readonly url: string;
  readonly redirected: boolean;
  readonly type: string;
  clone(): Response;
}

/** What `fetch` gives. Its body can be read once. */
declare const Response: {
  new (body?: BodyInit | null, init?: ResponseInit): Response;
  json(data: unknown, init?: ResponseInit): Response;
  redirect(url: string | URL, status?: number): Response;
  error(): Response;
};

/**
 * Sends an HTTP request. GET and HEAD are reads. Any other method is a write, and is never sent twice.
 * `response.file()` gives a download. A kernel with no network rejects with `forbidden`.
 */
declare function fetch(input: string | URL | Request, init?: RequestInit): Promise<Response>;
