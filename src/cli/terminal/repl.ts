import { tokenizer } from "acorn";
import type { Api } from "../../api/portable/api.ts";
import type { Kernel } from "../../api/portable/kernel.ts";
import type { RunResult } from "../../runs/results/result.ts";
import type { Place } from "../../store/typed-lines.ts";
import type { LimitFlags } from "../flags.ts";
import { saveFiles } from "../given-files.ts";
import type { Invocation } from "../invocation.ts";
import { EXIT, type ExitStatus } from "../output.ts";
import { ActivityView } from "../views/activity.ts";
import { attend } from "./attend.ts";
import { History } from "./history.ts";
import { type Terminal, withTerminal } from "./open.ts";

// Acorn's labels for kinds of token.
const OPENERS = ["(", "[", "{", "${"];
const CLOSERS = [")", "]", "}"];
const CONTINUERS = ", . ?. ? : = _= => +/- * / % ** && || ?? | & ==/!=/===/!== else".split(" ");

export async function repl(
  cli: Invocation,
  runtime: Api,
  kernel: Kernel,
  limits: LimitFlags,
  place: Place,
): Promise<ExitStatus> {
  const history = await History.of(cli, "cell", () => place);

  async function run(code: string, terminal: Terminal, signal: AbortSignal): Promise<RunResult> {
    const view = new ActivityView(terminal.screen);
    const options = { signal, onEvent: view.show.bind(view) };
    try {
      const result = await kernel.runCell(code, { ...limits, ...options });
      return await attend(result, { ...terminal, ...options, runtime, isChat: false });
    } finally {
      view.clear();
    }
  }

  return withTerminal(cli.io, async (terminal) => {
    const { screen, input } = terminal;
    screen.log(
      "Cells are TypeScript. help() lists the programs. Ctrl-C stops a cell, and Ctrl-D leaves.",
      "dim",
    );
    const prompt = {
      label: "> ",
      history,
      continued: (code: string) => (isUnfinished(code) ? code : undefined),
    };
    let status: ExitStatus = EXIT.done;
    for (let code = await input.read(prompt); code !== undefined; code = await input.read(prompt)) {
      if (!code.trim()) continue;
      try {
        const result = await input.during((signal) => run(code, terminal, signal));
        await saveFiles(cli, runtime, result.files, (text) => screen.log(text));
        screen.above(() => cli.printResult(result));
        status = result.status === "suspended" ? EXIT.suspended : EXIT.done;
      } catch (error) {
        screen.above(() => cli.printFailure(error));
      }
    }
    return status;
  });
}

/** Whether another line must follow. It reads tokens only: a parser can take for ever, and Ctrl-C needs this thread. */
function isUnfinished(code: string): boolean {
  let depth = 0;
  let last = "";
  try {
    for (const { type } of tokenizer(code, { ecmaVersion: "latest" })) {
      last = type.label;
      if (OPENERS.includes(last)) depth += 1;
      else if (CLOSERS.includes(last)) depth -= 1;
    }
  } catch (error) {
    return /Unterminated (template|comment)/.test(String(error));
  }
  return depth > 0 || CONTINUERS.includes(last);
}
