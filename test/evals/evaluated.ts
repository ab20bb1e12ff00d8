import type { EvalOptions, EvalReport, RuntimeOptions } from "../../src/index.ts";
import { type Files, tempFolder } from "../support/folders.ts";
import { open } from "../support/open.ts";
import { type Responder, runCell, scriptedModel } from "../support/scripted-model.ts";

/** "run CODE" has it run that cell and repeat the digest. It repeats any other question. As a judge it seeks "kind". */
export const parrot: Responder = ({ messages, tools }) => {
  const { role, content } = messages.at(-1)!;
  const text: string = typeof content === "string" ? content : content.at(-1).text;
  if (!tools) return JSON.stringify({ reason: "It is rude.", holds: /"answer":"[^"]*kind/.test(text) });
  if (role === "tool") return text;
  const asked = text.replace(/^(\[.*\]\s*)+/, "");
  return asked.startsWith("run ") ? runCell(asked.slice(4)) : asked;
};

/** An object is a case, and goes into `evals/NAME.yaml`. Text and bytes are any file, by its path. */
export function filesOf(given: Record<string, object | string>): Files {
  const files = Object.entries(given).map(([name, content]) =>
    typeof content === "string" || content instanceof Uint8Array
      ? [name, content]
      : [`evals/${name}.yaml`, JSON.stringify(content, null, 2)],
  );
  return Object.fromEntries(files);
}

export async function evaluated({ config, ...options }: RuntimeOptions = {}, responder = parrot) {
  const model = await scriptedModel(responder);
  const opened = await open({ ...options, config: { ...model.config, ...config } });
  const run = (given: Parameters<typeof filesOf>[0], terms: Partial<EvalOptions> = {}) =>
    opened.runtime.evals.run({ source: tempFolder(filesOf(given)), suite: "test", ...terms });
  return { ...opened, model, run };
}

/** By case, the messages of its first run's failures. */
export function faultsOf({ cases }: EvalReport): Record<string, string> {
  const faults = cases.map(({ name, attempts }) => [
    name,
    attempts[0]!.failures.map(({ message }) => message),
  ]);
  return Object.fromEntries(faults.map(([name, messages]) => [name, (messages as string[]).join("\n")]));
}

export function answerOf({ cases }: EvalReport, name?: string): string {
  return (name ? cases.find((each) => each.name === name) : cases[0])!.attempts[0]!.turns.at(-1)!.answer;
}

export const tool = (body: string) =>
  `/** A tool. */\nexport const __any_tool__ = true;\n/**\n * Gives it.\n * @span getter\n */\nexport async function get() {\n  return ${body};\n}\n`;
