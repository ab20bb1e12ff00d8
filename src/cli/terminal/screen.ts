import type { Io, OutputStream } from "../io.ts";
import { harmless } from "../text.ts";
import type { Foot } from "./layout.ts";

const FRAME_MS = 16;
const STYLES = { plain: "", bold: "\x1b[1m", dim: "\x1b[2m", red: "\x1b[31m", cyan: "\x1b[36m" } as const;

export type Style = keyof typeof STYLES;

/** Top first. `open` is the line of text that is still coming. */
interface Parts {
  open: string;
  activity: string[];
  input: Foot | undefined;
}

/** Standard error, with a foot that is drawn again and again below all that has been printed. */
export class Screen {
  /** False for a pipe, a file or a terminal that cannot move its cursor. Then there is no foot. */
  readonly isLive: boolean;
  private readonly stream: OutputStream;
  private readonly env: Io["env"];
  private readonly parts: Parts = { open: "", activity: [], input: undefined };
  /** Gives the control codes that remove what is drawn. */
  private erasure: (() => string) | undefined;
  private frame: NodeJS.Timeout | undefined;

  constructor({ stderr, env }: Io) {
    this.stream = stderr;
    this.env = env;
    this.isLive = stderr.isTTY === true && env.TERM !== "dumb";
  }

  /** The only way for an escape code to get into text. */
  styled(text: string, style: Style): string {
    if (!this.stream.isTTY) return text;
    const isPlain = style === "plain" || !this.stream.hasColors?.(this.env);
    return isPlain
      ? harmless(text)
      : harmless(text).replace(/.+/g, (line) => `${STYLES[style]}${line}\x1b[0m`);
  }

  log(text: string, style: Style = "plain"): void {
    this.above(() => this.stream.write(`${this.styled(text, style)}\n`));
  }

  /** `print` may write whole lines to either standard stream. */
  above(print: () => void): void {
    if (this.erasure) this.stream.write(this.erasure());
    this.erasure = undefined;
    print();
    this.refresh();
  }

  /** The texts must have come through `styled`. */
  show(parts: Partial<Parts>): void {
    Object.assign(this.parts, parts);
    if (this.foot()) this.refresh();
    else this.above(() => {});
  }

  refresh(): void {
    if (this.isLive && this.foot()) this.frame ??= setTimeout(() => void this.draw(), FRAME_MS).unref();
  }

  private foot(): Foot | undefined {
    const { open, activity, input } = this.parts;
    const lines = [open, ...activity].filter(Boolean).map((line) => `${line}\n`);
    if (lines.length === 0 && !input) return undefined;
    return { before: lines.join("") + (input?.before ?? ""), after: input?.after ?? "" };
  }

  private async draw(): Promise<void> {
    // Most commands never draw, and the tables of character widths are slow to load.
    const { layOut, rowsAboveCursor } = await import("./layout.ts");
    this.frame = undefined;
    const foot = this.foot();
    if (!foot) return;
    const columns = (): number => this.stream.columns || 80;
    const layout = layOut(foot, { columns: columns(), rows: this.stream.rows || 24 });
    const { rows, cursor } = layout;
    const toCursor = `${up(rows.length - 1 - cursor.row)}\x1b[${cursor.column + 1}G`;
    this.stream.write(`${this.erasure?.() ?? ""}${rows.join("\n")}${toCursor}`);
    // tmux copies the screen into its history when all of it is erased at once, so the first row goes apart.
    this.erasure = (): string => `${up(rowsAboveCursor(layout, columns()))}\r\x1b[K\x1b[C\x1b[J\r`;
  }
}

function up(rows: number): string {
  return rows > 0 ? `\x1b[${rows}A` : "";
}
