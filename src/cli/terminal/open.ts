import type { Io } from "../io.ts";
import type { Input } from "./input.ts";
import { Keyboard } from "./keyboard.ts";
import { Lines } from "./lines.ts";
import { Screen } from "./screen.ts";

export interface Terminal {
  screen: Screen;
  input: Input;
}

/** Takes over standard input for `work`, and leaves the terminal as it was. The stop signal ends the input. */
export async function withTerminal<Result>(
  io: Io,
  work: (terminal: Terminal) => Promise<Result>,
): Promise<Result> {
  const screen = new Screen(io);
  const input = screen.isLive && io.stdin.isTTY ? new Keyboard(screen, io) : new Lines(io);
  try {
    return await work({ screen, input });
  } finally {
    input.close();
  }
}
