import { PassThrough, Writable } from "node:stream";
import xterm from "@xterm/headless";
import { expect, vi } from "vitest";
import { runCli } from "../../src/cli/run.ts";
import type { Runtime } from "../../src/index.ts";
import type { System } from "../../src/runtime.ts";
import { testIo } from "../support/cli.ts";

export const KEYS = { up: "\x1b[A", down: "\x1b[B", left: "\x1b[D", ctrlC: "\x03", ctrlD: "\x04" };

export const pasted = (text: string) => `\x1b[200~${text}\x1b[201~`;

/** A terminal emulator, in which commands run on a home that stays open between them. */
export function emulator(
  { system, runtime }: { system: System; runtime: Runtime },
  { columns = 100, rows = 30 } = {},
) {
  const terminal = new xterm.Terminal({ cols: columns, rows, convertEol: true, allowProposedApi: true });
  const output = Object.assign(
    new Writable({
      write(chunk, _encoding, done) {
        terminal.write(chunk);
        done();
      },
    }),
    { isTTY: true, columns, rows, hasColors: () => true },
  );
  const input = Object.assign(new PassThrough(), { isTTY: true, setRawMode: vi.fn() });
  const io = testIo({ env: { TERM: "xterm" }, stdin: input, stdout: output, stderr: output });

  /** All that a person could scroll to. */
  function text() {
    const { active } = terminal.buffer;
    const lines = Array.from({ length: active.length }, (_, row) => active.getLine(row)!);
    const joined = lines.map((line) => (line.isWrapped ? "" : "\n") + line.translateToString(true)).join("");
    return joined.replace(/ +$/gm, "").trim();
  }

  return {
    text,
    input,
    run: (...args: string[]) =>
      runCli(args, io, async () => ({ runtime, system: { ...system, close: async () => {} } })),
    cursorColumn: () => terminal.buffer.active.cursorX,
    type: (keys: string) => void input.write(keys),
    sees: (wanted: string | RegExp) => vi.waitFor(() => expect(text()).toMatch(wanted), { timeout: 30_000 }),
  };
}
