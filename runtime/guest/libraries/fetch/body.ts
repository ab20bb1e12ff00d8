import { Blob, File, isBinary, withoutBom } from "./blob.ts";
import { FormData } from "./form-data.ts";
import { Headers } from "./headers.ts";
import { jsonIn } from "./json.ts";
import { readMultipart, writeMultipart } from "./multipart.ts";

/** A body, which can be read once. A kernel has no streams, so this stands in for one that has a single chunk. */
export class Content {
  readonly source: string | Blob;
  isUsed = false;

  constructor(source: string | Blob) {
    this.source = source;
  }

  static take(content: Content | null): string | Blob {
    if (content?.isUsed) throw new TypeError("Body is unusable: Body has already been read");
    if (content) content.isUsed = true;
    return content?.source ?? "";
  }

  static copy(content: Content | null): Content | null {
    if (content?.isUsed) throw new TypeError("The body has already been read. Call clone() before that.");
    return content && new Content(content.source);
  }

  async cancel(): Promise<void> {
    this.isUsed = true;
  }

  getReader(): object {
    const chunks = this[Symbol.asyncIterator]();
    return { read: () => chunks.next(), cancel: () => this.cancel(), releaseLock: () => {} };
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Uint8Array> {
    const bytes = await new Blob([Content.take(this)]).bytes();
    if (bytes.length > 0) yield bytes;
  }
}

function sourceOf(body: unknown): [source: string | Blob, type?: string] {
  if (body instanceof Content) return [Content.take(body)];
  if (isBinary(body)) return [new Blob([body])];
  const blob = body instanceof FormData ? writeMultipart(body) : body;
  if (blob instanceof Blob) return [blob, blob.type];
  // By its tag, since naming the class would load its library.
  const isQuery = Object(body)[Symbol.toStringTag] === "URLSearchParams";
  const type = isQuery ? "application/x-www-form-urlencoded" : "text/plain";
  return [`${body}`.toWellFormed(), `${type};charset=UTF-8`];
}

/** Also gives `headers` the type of the body, unless they have one. */
export function contentOf(body: unknown, headers: Headers): Content | null {
  if (body === undefined || body === null) return null;
  const [source, type] = sourceOf(body);
  if (type && !headers.has("content-type")) headers.set("content-type", type);
  return new Content(source);
}

/** What the classes keep of a request or a response. */
export interface Message {
  headers: Headers;
  content: Content | null;
  /** What a file that is made of the body is called. */
  name?: string;
}

export function copyOf<Kind extends Message>(message: Kind): Kind {
  return { ...message, headers: new Headers(message.headers), content: Content.copy(message.content) };
}

export class Body {
  readonly #message: Message;

  constructor(message: Message) {
    this.#message = message;
  }

  get headers(): Headers {
    return this.#message.headers;
  }

  get body(): Content | null {
    return this.#message.content;
  }

  get bodyUsed(): boolean {
    return this.body?.isUsed ?? false;
  }

  async text(): Promise<string> {
    const source = Content.take(this.body);
    return typeof source === "string" ? withoutBom(source) : source.text("utf-8");
  }

  async json(): Promise<unknown> {
    return jsonIn(await this.text(), "The body");
  }

  async bytes(): Promise<Uint8Array<ArrayBuffer>> {
    return new Blob([Content.take(this.body)]).bytes();
  }

  async arrayBuffer(): Promise<ArrayBuffer> {
    return (await this.bytes()).buffer;
  }

  async blob(): Promise<Blob> {
    return new Blob([Content.take(this.body)], { type: this.#mediaType() });
  }

  async file(name: string = this.#message.name ?? "blob"): Promise<File> {
    return new File([Content.take(this.body)], name, { type: this.#mediaType() });
  }

  async formData(): Promise<FormData> {
    const type = this.headers.get("content-type") ?? "";
    if (/^multipart\/form-data/i.test(type)) return readMultipart(await this.bytes(), type);
    if (!/^application\/x-www-form-urlencoded/i.test(type)) {
      throw new TypeError(`The body is no form: its type is "${type}".`);
    }
    const form = new FormData();
    for (const [name, value] of new URLSearchParams(await this.text())) form.append(name, value);
    return form;
  }

  #mediaType(): string {
    return this.headers.get("content-type")?.replace(/;\s+/g, ";") ?? "";
  }
}
