// The server words its errors for a model or a terminal. Here they are put for a person, with the page that mends them.

import { ApiError } from "anyrt/client";
import { href, withParams } from "../shell/route.ts";
import { isAway } from "./errors.ts";
import { messageOf } from "./format.ts";

export interface Explained {
  text: string;
  /** A page of the owner's. */
  fix?: { label: string; to: string };
}

interface Advice {
  /** Matches the advice, which is taken out. */
  pattern: RegExp;
  label: string;
  to(found: Record<string, string | undefined>): string;
}

const MODEL_CODES = [
  "no_model",
  "missing_key",
  "key_refused",
  "model_not_found",
  "model_unreachable",
  "model_unavailable",
  "request_refused",
  "context_overflow",
  "model_timeout",
  "empty_reply",
  "malformed_call",
];

const ADVICE: Advice[] = [
  {
    pattern:
      /(Ask the user to run:|The owner can give it one with:|Restore secret\.key or \w+, or run:|(?<=is not set yet):) anyrt secrets set (?<add>\S+) (--host (?<host>[^\s,]+))?.*/,
    label: "Add the secret",
    to: ({ add, host }) => withParams(href("secrets"), { add, host: host === "HOST" ? undefined : host }),
  },
  { pattern: /Ask the user to set it again\./, label: "Open Secrets", to: () => href("secrets") },
  {
    pattern: /To permit it, the user can add "(?<allow>[^"]+)" to network\.allow in anyrt\.yaml\./,
    label: "Allow this host",
    to: ({ allow }) => withParams(href("settings"), { allow }),
  },
  {
    pattern: /(Ask the user to run|To sign in( again)?, run): anyrt connect .*/,
    label: "Sign in under Settings",
    to: () => href("settings", "servers"),
  },
  {
    pattern: /Add it under mcpServers in anyrt\.yaml, or run "anyrt mcp import FILE"\./,
    label: "Add the server",
    to: () => href("settings", "servers"),
  },
];

/** Of a model: what names a variable, a flag or a command. */
const MODEL_ADVICE = /(?<=\.) (Set [A-Z_]{6,}|Set the environment variable|Pass --).*/s;

/** As in: "anyrt trace ls" lists the runs. */
const COMMAND = / "anyrt [^"]+" (lists|makes|shows) [^.]*\./;

/** `error` is an `Error`, a run's error, or a message. */
export function explained(error: unknown): Explained {
  if (isAway(error)) return { text: "The server does not answer. Try again when it is back." };
  const { code, thrownCode = code, message = messageOf(error) } = Object(error) as Record<string, string>;
  if (error instanceof ApiError && error.status === 413 && message.startsWith("The body"))
    return { text: "This is more than the server takes at once. Shorten it, or send it in parts." };
  for (const { pattern, label, to } of ADVICE) {
    const found = pattern.exec(message);
    if (found)
      return { text: sentence(message.replace(pattern, "")), fix: { label, to: to(found.groups ?? {}) } };
  }
  if (!MODEL_CODES.includes(thrownCode ?? "")) return { text: message.replace(COMMAND, "") };
  return {
    text: message.replace(MODEL_ADVICE, ""),
    fix: { label: "Open the model's settings", to: href("settings") },
  };
}

/** As zod words them, and as a field says them. */
const MISTAKES: [RegExp, string][] = [
  [/^every object has (.*) already; .*/, "Every object has $1 already. Choose another key"],
  [/^Invalid URL$/, "Enter a whole address, such as https://example.com/v1"],
  [/^Invalid input: .*received undefined$|^Too small: .*>=1 characters$/, "Fill this in"],
  [/^(Invalid input: )?expected "?int(eger)?\b.*/, "Enter a whole number"],
  [/^Too big: .* to have <=(\d+) (\w+)$/, "Use at most $1 $2"],
  [/^Too small: .* to have >=(\d+) (\w+)$/, "Use at least $1 $2"],
  [/^Too big: .* to be <=(\S+)$/, "Enter $1 or less"],
  [/^Too small: .* to be >=(\S+)$/, "Enter $1 or more"],
  [/^Too small: .* to be >(\S+)$/, "Enter more than $1"],
  [/^(?:Invalid \w+: )?expected (.*?)(, received \w+)?$/s, "Enter $1"],
];

/** What is wrong with a field's value, to show below it. */
export function mistakeOf(message: string): string {
  const [pattern, words = ""] = MISTAKES.find(([each]) => each.test(message)) ?? [];
  const text = pattern ? message.replace(pattern, words) : explained(message).text;
  // Any other first word may be a name in code.
  return sentence(text.replace(/^(?=(a|an|the|it|this|there) )./, (letter) => letter.toUpperCase()));
}

function sentence(text: string): string {
  return text.trim().replace(/(?<![.?!])$/, ".");
}
