import { TextDecoder } from "node:util";
import { AnyrtError } from "../../base/errors.ts";
import { piecesOf } from "../../work/bytes.ts";
import { CONTENT_PRICES } from "../../work/prices.ts";
import type { Work } from "../../work/work.ts";

const FIX =
  'Pass its encoding, as in text("windows-1252") or text("utf-16le"), or read bytes() if it is no text.';

export interface TextTerms {
  name: string;
  /** With none, bytes that are not UTF-8 are refused. */
  encoding?: string;
  /** It excuses half a character at each end. */
  isSlice?: boolean;
  fix?: string;
}

/** Turns a file's bytes into text, piece by piece. */
export class Decoding {
  private readonly terms: TextTerms;
  private readonly decoder: TextDecoder;
  /** It only judges, so that the halves at the ends of a slice still show in the text. */
  private readonly judge: TextDecoder | undefined;
  /** How many more bytes may still be the end of a character that was cut. */
  private excused = 3;

  constructor(terms: TextTerms) {
    const { encoding, isSlice } = terms;
    const strict = (): TextDecoder => new TextDecoder("utf-8", { fatal: true });
    this.terms = terms;
    this.decoder = encoding === undefined && !isSlice ? strict() : decoderOf(encoding);
    this.judge = encoding === undefined && isSlice ? strict() : undefined;
  }

  add(piece: Uint8Array, work: Work): string {
    work.charge(piece.length * CONTENT_PRICES.decodedByte);
    return this.refusingFaults(() => {
      this.judge?.decode(this.withoutCutStart(piece), { stream: true });
      return this.decoder.decode(piece, { stream: true });
    });
  }

  end(): string {
    return this.refusingFaults(() => this.decoder.decode());
  }

  private withoutCutStart(piece: Uint8Array): Uint8Array {
    let start = 0;
    while (start < this.excused && ((piece[start] ?? 0) & 0xc0) === 0x80) start++;
    this.excused = start < piece.length ? 0 : this.excused - start;
    return piece.subarray(start);
  }

  private refusingFaults(decode: () => string): string {
    try {
      return decode();
    } catch {
      const { name, fix = FIX } = this.terms;
      throw new AnyrtError("invalid_encoding", `The file "${name}" is not valid UTF-8. ${fix}`);
    }
  }
}

export async function decodeFile(bytes: Uint8Array, terms: TextTerms, work: Work): Promise<string> {
  const decoding = new Decoding(terms);
  let text = "";
  for await (const piece of piecesOf(bytes, work)) text += decoding.add(piece, work);
  return text + decoding.end();
}

function decoderOf(encoding: string | undefined): TextDecoder {
  try {
    return new TextDecoder(encoding);
  } catch {
    const known = "utf-8, utf-16le, windows-1252, shift_jis or gbk";
    throw new AnyrtError(
      "invalid_encoding",
      `There is no encoding "${encoding}". Use a name such as ${known}.`,
    );
  }
}
