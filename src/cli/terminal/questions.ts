// Asks the person at the terminal what an interrupt wants to know.

import type { InterruptAnswer } from "../../api/types.ts";
import { parseExactly } from "../../base/exact-json.ts";
import type { Interrupt } from "../../runs/results/result.ts";
import { indented } from "../text.ts";
import type { Terminal } from "./open.ts";

const MAX_REASON_CHARS = 10_000;

interface Field {
  type?: string | string[];
  title?: string;
  description?: string;
  enum?: unknown[];
  default?: unknown;
  properties?: Record<string, Field>;
  required?: string[];
}

export interface Asking extends Terminal {
  signal: AbortSignal;
  /** Outside a chat there is no "always". */
  isChat: boolean;
}

export function canAsk({ kind }: Interrupt): boolean {
  return kind === "approval" || kind === "form";
}

/** Gives `undefined` if the input ended or the signal aborted. */
export function ask(interrupt: Interrupt, asking: Asking): Promise<InterruptAnswer | undefined> {
  return interrupt.kind === "form" ? askForm(interrupt, asking) : askApproval(interrupt, asking);
}

/** All of it, since all of it is approved. Characters that hide or reorder text are spelled out. */
function inFull(value: unknown): string {
  const line = JSON.stringify(value);
  const text = line.length <= 72 ? line : JSON.stringify(value, null, 2);
  return text.replace(/\p{Cf}/gu, (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`);
}

async function askApproval(
  { tool, host, input: given }: Interrupt,
  { screen, input, signal, isChat }: Asking,
): Promise<InterruptAnswer | undefined> {
  screen.log(
    host ? `Nobody has named ${host}. This would be sent there:` : `${tool} needs your approval:`,
    "bold",
  );
  screen.log(indented(inFull(given), "  "));
  const lasting = `${isChat ? ", [a]lways in this chat" : ""}${host ? ", always in this [s]pace" : ""}`;
  const label = `Allow? [y]es, [n]o REASON${lasting}: `;
  for (;;) {
    const typed = (await input.read({ label, signal }))?.trim();
    if (typed === undefined) return undefined;
    // Words after a yes may be a condition, which nothing would keep.
    if (/^y(es)?$/i.test(typed)) return { approved: true };
    if (isChat && /^a(lways)?$/i.test(typed)) return { approved: true, always: true };
    if (host && /^s(pace)?$/i.test(typed)) return { approved: true, always: "space" };
    const no = /^no?(?:[\s,.:;!]+|$)/i.exec(typed);
    if (no) return { approved: false, reason: typed.slice(no[0].length, MAX_REASON_CHARS) || undefined };
    screen.log('Type one of these. A reason goes after the no, as in "n wrong account".', "dim");
  }
}

async function askForm(
  { tool, input, schema }: Interrupt,
  asking: Asking,
): Promise<InterruptAnswer | undefined> {
  const form: Field = schema ?? {};
  const { title = form.title ?? tool } = Object(input) as Field;
  asking.screen.log(`${title} ("/skip" declines)`, "bold");
  const fields = form.properties ?? { answer: form };
  const values: [string, unknown][] = [];
  for (const [name, field] of Object.entries(fields)) {
    const isOptional = form.properties !== undefined && !form.required?.includes(name);
    if (field.description) asking.screen.log(field.description, "dim");
    const label = `${field.title ?? name}${hintOf(field, isOptional)}: `;
    const typed = (await asking.input.read({ label, signal: asking.signal }))?.trim();
    if (typed === undefined) return undefined;
    if (typed === "/skip") return { approved: false };
    const value = typed === "" ? field.default : typedValue(typed, field);
    if (value !== undefined) values.push([name, value]);
  }
  return { approved: true, value: form.properties ? Object.fromEntries(values) : values[0]?.[1] };
}

function hintOf(field: Field, isOptional: boolean): string {
  const kinds: Record<string, string> = { boolean: "y/n", array: "JSON", object: "JSON", string: "" };
  const hints = [
    field.enum?.join(", ") ?? kinds[String(field.type)] ?? field.type,
    field.default === undefined ? isOptional && "optional" : `default ${JSON.stringify(field.default)}`,
  ].filter(Boolean);
  return hints.length > 0 ? ` (${hints.join("; ")})` : "";
}

/** What does not fit stays text, and the form's own check then says why. */
function typedValue(typed: string, field: Field): unknown {
  const types = [field.type ?? "string"].flat();
  if (field.enum) return field.enum.find((choice) => String(choice) === typed) ?? typed;
  if (types.includes("string")) return typed;
  if (types.includes("boolean") && /^(y|yes|n|no)$/i.test(typed)) return /^y/i.test(typed);
  try {
    return parseExactly(typed);
  } catch {
    return typed;
  }
}
