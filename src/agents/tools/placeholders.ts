// The `{{context.NAME}}` that a definition has. Sent as written, one would stand where a service trusts the value
// to be the caller's, so a call that cannot fill it fails.

import { AnyrtError } from "../../base/errors.ts";
import { leavesOf, type Path } from "../../base/leaves.ts";
import { choices } from "../../base/strict.ts";
import { type Context, placeholdersIn } from "../context.ts";
import type { Finding } from "./tool.ts";

/** The keys of any kind's own settings in which context is filled in at every call. */
const FILLED = ["url", "base_url", "headers", "setup"];

const IN_BRACES = /^\s*\{\{[^{}]*\}\}\s*$/;

interface Placeholder {
  name: string;
  path: Path;
}

function placesIn(data: unknown): Placeholder[] {
  return leavesOf(data).flatMap(([leaf, path]) =>
    typeof leaf === "string" ? [...new Set(placeholdersIn(leaf))].map((name) => ({ name, path })) : [],
  );
}

/** Those under `keys` in the settings of the entry's kind. A call tool has its settings under either of two names. */
function inSettings(entry: { type: string }, keys: string[]): Placeholder[] {
  return [...new Set([entry.type, "call", "http"])].flatMap((kind) =>
    keys.flatMap((key) => placesIn({ [kind]: { [key]: Object(Object(entry)[kind])[key] } })),
  );
}

function inAuth(entry: { type: string }): Finding[] {
  const message = "Context is not filled in under auth. Write the text itself, or send it in a header.";
  return inSettings(entry, ["auth"]).map(({ path }) => ({ path, message }));
}

/** Braces inside a longer text may be the service's own template. A value that is nothing else was meant for us. */
function misspelt(entry: { bind?: object; app?: { setup?: unknown } }): Finding[] {
  return leavesOf({ bind: entry.bind, app: { setup: entry.app?.setup } })
    .filter(([leaf]) => typeof leaf === "string" && IN_BRACES.test(leaf) && placeholdersIn(leaf).length === 0)
    .map(([leaf, path]) => ({ path, message: `${leaf} is no placeholder. Write {{context.NAME}}.` }));
}

/** For saving. A name that is not declared is only a warning, since a caller may give any. */
export function placeholderFindings(entry: { type: string; bind?: object }, declared: string[]): Finding[] {
  const undeclared = [...placesIn({ bind: entry.bind }), ...inSettings(entry, [...FILLED, "default_inputs"])]
    .filter(({ name }) => !declared.includes(name))
    .map(({ name, path }) => ({
      path,
      message: `"${name}" is not declared under context, which has: ${choices(name, declared)}. A call fails without it.`,
      isWarning: true,
    }));
  return [...inAuth(entry), ...misspelt(entry), ...undeclared];
}

/** `fixed` has the arguments of this call that come from the definition, and not from the cell. */
export function requireContext(
  tool: string,
  entry: { type: string; bind?: object },
  fixed: object,
  context: Context,
): void {
  const [unfilled] = [...inAuth(entry), ...misspelt(entry)];
  if (unfilled) throw new AnyrtError("invalid_agent", `${tool} cannot be called. ${unfilled.message}`);
  const needed = [...placesIn(fixed), ...inSettings(entry, FILLED)];
  const missing = needed.find(({ name }) => !Object.hasOwn(context, name));
  if (!missing) return;
  const cause = `${tool} needs the context variable "${missing.name}", and this chat was started without it.`;
  throw new AnyrtError("missing_context", `${cause} Nothing was sent.`);
}
