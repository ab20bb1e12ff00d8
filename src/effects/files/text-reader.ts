import type { Work } from "../../work/work.ts";
import { Decoding, type TextTerms } from "./text.ts";

/** As JSON, one character takes up to six. */
const MAX_ESCAPE_CHARS = 6;

/** A place in a file's text. It holds one piece at most, so a long text is decoded once and never kept whole. */
export class TextReader {
  /** How many characters lie before the place. */
  position = 0;
  private bytesRead = 0;
  private readonly decoding: Decoding;
  /** Decoded, and after the place. */
  private ahead = "";
  private isDecoded = false;

  constructor(terms: TextTerms) {
    this.decoding = new Decoding(terms);
  }

  get isAtEnd(): boolean {
    return this.isDecoded && this.ahead === "";
  }

  /** The text from `start` on, which is not before the place, in about `maxChars` as JSON. */
  async read(
    contentFrom: (byte: number) => AsyncIterator<Uint8Array>,
    { start, maxChars }: { start: number; maxChars: number },
    work: Work,
  ): Promise<string> {
    const content = contentFrom(this.bytesRead);
    let text = "";
    let room = Math.max(1, maxChars);
    while (!this.isAtEnd) {
      if (this.ahead === "") this.decode(await content.next(), work);
      else if (this.position < start) this.take(start - this.position);
      else if (room <= 0) break;
      else {
        const taken = this.take(Math.ceil(room / MAX_ESCAPE_CHARS));
        text += taken;
        room -= JSON.stringify(taken).length;
      }
    }
    return text;
  }

  private decode({ done, value }: IteratorResult<Uint8Array>, work: Work): void {
    this.ahead = done ? this.decoding.end() : this.decoding.add(value, work);
    if (done) this.isDecoded = true;
    else this.bytesRead += value.length;
  }

  private take(chars: number): string {
    const taken = this.ahead.slice(0, chars);
    this.ahead = this.ahead.slice(chars);
    this.position += taken.length;
    return taken;
  }
}
