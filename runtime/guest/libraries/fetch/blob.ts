import { bytesOf, decodeText, encodeText } from "../../bytes.ts";
import { FROM_REFERENCE, TO_REFERENCE } from "../../file-hooks.ts";
import { jsonIn } from "./json.ts";
import { isRange, joined, type Part, readBytes, readStoredText, sizeOf, sliceOf, store } from "./parts.ts";

interface Reference {
  hash: string;
  name: string;
  type: string;
  size: number;
}

/** Sets the content of a Blob that was just made. `hash` is that of all of it. */
let fill: (blob: Blob, parts: Part[], hash: string) => void;
export let partsOf: (blob: Blob) => Part[];

export function isBinary(value: unknown): value is ArrayBuffer | ArrayBufferView {
  return value instanceof ArrayBuffer || ArrayBuffer.isView(value);
}

export function withoutBom(text: string): string {
  return text[0] === "\ufeff" ? text.slice(1) : text;
}

export class Blob {
  #parts: Part[];
  readonly #type: string;
  /** Set once the host has a file with just this content. */
  #hash: string | undefined;
  #isSlice = false;

  static {
    partsOf = (blob) => blob.#parts;
    fill = (blob, parts, hash) => {
      blob.#parts = parts;
      blob.#hash = hash;
    };
  }

  constructor(sources: Iterable<unknown> = [], options?: { type?: string }) {
    if (typeof sources !== "object" || !sources?.[Symbol.iterator] || isBinary(sources)) {
      throw new TypeError('The content must be a list of parts, as in new Blob(["text", bytes]).');
    }
    const list = [...sources];
    const parts = list.flatMap((source): Part[] => {
      if (source instanceof Blob) return source.#parts;
      return [isBinary(source) ? new Uint8Array(bytesOf(source, "Blob")) : encodeText(`${source}`, "utf8")];
    });
    this.#parts = parts.length < 2 || parts.some(isRange) ? parts : [joined(parts as Uint8Array[])];
    const [only] = list;
    if (list.length === 1 && only instanceof Blob) [this.#hash, this.#isSlice] = [only.#hash, only.#isSlice];
    const type = `${options?.type ?? ""}`;
    this.#type = /^[ -~]*$/.test(type) ? type.toLowerCase() : "";
  }

  get size(): number {
    return sizeOf(this.#parts);
  }

  get type(): string {
    return this.#type;
  }

  get [Symbol.toStringTag](): string {
    return "Blob";
  }

  slice(start = 0, end: number = this.size, type = ""): Blob {
    const { size } = this;
    const place = (index: number): number => {
      const whole = Math.trunc(index) || 0;
      return whole < 0 ? Math.max(0, size + whole) : whole;
    };
    const slice = new Blob([], { type });
    slice.#parts = sliceOf(this.#parts, place(start), place(end));
    slice.#isSlice = true;
    return slice;
  }

  bytes(): Promise<Uint8Array<ArrayBuffer>> {
    return readBytes(this.#parts);
  }

  async arrayBuffer(): Promise<ArrayBuffer> {
    return (await readBytes(this.#parts)).buffer;
  }

  async text(encoding?: string): Promise<string> {
    const name = this.#parts.find(isRange)?.name;
    if (name !== undefined) return readStoredText(this.#parts, { name, encoding, isSlice: this.#isSlice });
    const bytes = joined(this.#parts as Uint8Array[]);
    const isUtf8 = encoding === undefined || encoding === "utf-8";
    return isUtf8 ? withoutBom(decodeText(bytes, "utf8")) : new TextDecoder(encoding).decode(bytes);
  }

  async json(): Promise<unknown> {
    return jsonIn(await this.text(), "The file");
  }

  /** So that a digest shows what it is. */
  toJSON(): object {
    return { type: this.type, size: this.size };
  }

  [TO_REFERENCE](): Reference {
    const name = this instanceof File ? this.name : "blob";
    this.#hash ??= store(this.#parts, name, this.#type).hash;
    return { hash: this.#hash, name, type: this.#type, size: this.size };
  }
}

export class File extends Blob {
  readonly #name: string;
  readonly #lastModified: number;

  constructor(sources: Iterable<unknown>, name: string, options?: { type?: string; lastModified?: number }) {
    if (name === undefined) throw new TypeError('A file needs a name, as in new File([text], "a.txt").');
    super(sources, options);
    this.#name = `${name}`.toWellFormed();
    this.#lastModified = Number(options?.lastModified ?? Date.now()) || 0;
  }

  static [FROM_REFERENCE]({ hash, name, type, size }: Reference): File {
    const file = new File([], name, { type });
    fill(file, [{ hash, name, start: 0, end: size }], hash);
    return file;
  }

  get name(): string {
    return this.#name;
  }

  get lastModified(): number {
    return this.#lastModified;
  }

  override get [Symbol.toStringTag](): string {
    return "File";
  }

  override toJSON(): object {
    return { name: this.name, ...super.toJSON() };
  }
}
