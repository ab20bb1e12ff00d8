// URL and header templates. `{name}` is an argument and `{{context.NAME}}` a context value. Both are filled in
// one pass, so neither is ever read as a placeholder.

import { z } from "zod";
import { AnyrtError } from "../../base/errors.ts";
import { shown } from "../../base/strict.ts";
import type { HeaderList } from "../../effects/http/exchange.ts";
import { headerValue, settableHeaderName } from "../../effects/http/headers.ts";
import { httpUrl } from "../../effects/http/redirects.ts";
import { type Context, fill, placeholdersIn } from "../context.ts";
import { type Place, percentEncoded, written } from "./call-values.ts";
import type { Input } from "./tool.ts";

const SLOT = /\{\{[^{}]*\}\}|\{([\w$.-]+)\}/g;
const URL_PARTS = /^(https?:\/\/[^/?#]*)([^?#]*)(?:\?([^#]*))?$/i;
const HOST_PART = /^[\w-]+(\.[\w-]+)*(:\d+)?$/;

export interface Filling {
  input: Input;
  context: Context;
  /** How an argument is written, where that is not the usual way. */
  places?: Record<string, Place>;
}

/** The arguments that a template names. */
export function argumentsIn(template: string): string[] {
  return Array.from(template.matchAll(SLOT), ([, name]) => name).filter((name) => name !== undefined);
}

/** Those without which the URL cannot be made. */
export function pathArgumentsIn(url: string): string[] {
  return argumentsIn(URL_PARTS.exec(url)?.[2] ?? "");
}

const template = z
  .string("expected text. Put it in quotes")
  .trim()
  .superRefine((text, context) => {
    for (const [slot, name] of text.matchAll(SLOT)) {
      if (name === undefined ? placeholdersIn(slot).length > 0 : !name.startsWith("context.")) continue;
      context.addIssue(`${slot} is no placeholder. Write {name} for an argument, or {{context.NAME}}`);
    }
  });

export const urlTemplate = template.superRefine((text, context) => {
  const [, origin] = URL_PARTS.exec(text) ?? [];
  if (text.includes("#")) context.addIssue('expected no "#", since what follows is never sent. Write %23');
  else if (argumentsIn(origin ?? "").length > 0) context.addIssue("expected no argument in the host");
  else {
    const { error } = httpUrl.safeParse(
      origin?.replace(/(?<=:)\{\{[^{}]*\}\}/, "1").replace(SLOT, "a") ?? "",
    );
    for (const { message } of error?.issues ?? []) context.addIssue(message);
  }
});

export const headerTemplates = z.record(settableHeaderName, template.pipe(headerValue));

export function isAbsent(value: unknown): value is null | undefined {
  return value === undefined || value === null;
}

function argument({ input }: Filling, name: string): unknown {
  return Object.hasOwn(input, name) ? input[name] : undefined;
}

function lacksArgument(text: string, filling: Filling): boolean {
  return argumentsIn(text).some((name) => isAbsent(argument(filling, name)));
}

function filled(text: string, filling: Filling, encode: (value: string) => string): string {
  return text.replace(SLOT, (slot, name: string | undefined) =>
    name === undefined
      ? fill(slot, filling.context, encode)
      : written(argument(filling, name), { name, style: "simple", ...filling.places?.[name] }, encode),
  );
}

function wrong(message: string): AnyrtError {
  return new AnyrtError("invalid_input", message);
}

export function fillUrl(url: string, filling: Filling): URL {
  const [, origin = "", path = "", query = ""] = URL_PARTS.exec(url) ?? [];
  const base = filled(origin, filling, (value) => {
    if (HOST_PART.test(value)) return value;
    throw wrong(`A context value in ${origin} is no part of a host's name.`);
  });
  const segments = path.split("/").map((segment) => fillSegment(segment, filling));
  const pairs = query.split("&").map((pair) => fillPair(pair, filling));
  const search = pairs.filter(Boolean).join("&");
  const whole = URL.parse(`${base}${segments.join("/")}${search && "?"}${search}`);
  if (whole) return whole;
  throw wrong(`With this chat's context, ${origin} is no address.`);
}

/** An empty segment, "." and ".." would each address another resource, however they are encoded. */
function fillSegment(segment: string, filling: Filling): string {
  if (lacksArgument(segment, filling)) throw wrong(`The URL needs ${segment}. Give it.`);
  const text = filled(segment, filling, percentEncoded);
  if (text === segment || !/^\.{0,2}$/.test(text)) return text;
  throw wrong(`${segment} cannot be ${shown(text)}, since it is a part of the URL's path.`);
}

/** A pair whose argument is absent is left out, and a list repeats it. */
function fillPair(pair: string, filling: Filling): string {
  if (lacksArgument(pair, filling)) return "";
  const [, name = ""] = /=\{([^{}]+)\}$/.exec(pair) ?? [];
  const items = [argument(filling, name)].flat();
  const pairWith = (item: unknown): string =>
    filled(pair, { ...filling, input: { ...filling.input, [name]: item } }, percentEncoded);
  return items.map(pairWith).join("&");
}

/** A header whose argument is absent is left out. */
export function fillHeaders(headers: Record<string, string>, filling: Filling): HeaderList {
  return Object.entries(headers)
    .filter(([, text]) => !lacksArgument(text, filling))
    .map(([name, text]) => {
      const value = filled(text, filling, String);
      if (headerValue.safeParse(value).success) return [name, value];
      throw wrong(`The header ${name} holds one line of Latin-1 text, and ${text} is not that.`);
    });
}
