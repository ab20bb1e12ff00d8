// An MCP server as its form has it. An address or a header may hold a key, so only a part of it is kept as a draft.

import type { Client } from "anyrt/client";
import { useState } from "preact/hooks";
import { type Data, isSame } from "../data/bindings.ts";
import type { Reply } from "../data/types.ts";
import { useDraft } from "../data/use-draft.ts";

const KEYLESS_URL = /^https?:\/\/[\w.:-]*(\/(api|mcp|sse|v\d+))*\/?$/;
const PREFIX = /^(bearer|basic|token|key)$/i;

export type Settings = Reply<Client["mcpServers"]["get"]>;

export interface Header {
  name?: string;
  /** With a `secret`, it goes before that. */
  text?: string;
  secret?: string;
  /** Its stored value is not shown. */
  isHidden?: boolean;
}

interface Values extends Pick<Settings, "url" | "oauth"> {
  name?: string;
  headers: Header[];
}

export interface Clash {
  mine: Data;
  theirs: Data;
}

interface ServerDraft {
  /** What was stored when the typing began. */
  base: Settings | undefined;
  values: Values;
  set(values: Values): void;
  discard(): void;
}

export function useServerDraft(old: (Settings & { name: string }) | undefined): ServerDraft {
  const [kept, keep, discard] = useDraft(`mcp server ${old?.name ?? ""}`, {
    base: old,
    values: { ...old, headers: Object.entries(old?.headers ?? {}).map(headerOf) } as Values,
  });
  const [{ base, values }, hold] = useState(kept);

  function set(next: Values): void {
    hold({ base, values: next });
    const url = KEYLESS_URL.test(next.url?.trim() ?? "") ? next.url : base?.url;
    const stored = Object.entries(base?.headers ?? {}).map((header) => headerOf(header).text);
    const headers = next.headers.map(({ text, ...rest }) =>
      PREFIX.test(text ?? "") || stored.includes(text) ? { ...rest, text } : rest,
    );
    keep({ base, values: { ...next, url, headers } });
  }
  return { base, values, set, discard };
}

function headerOf([name, value]: [string, string | null]): Header {
  const [, text, secret] = /^(?:(\w+) )?\$\{secret:(.+)\}$/.exec(value ?? "") ?? [];
  return { name, text, secret, isHidden: value === null };
}

/** By name, with `null` for one that stays hidden. */
export function textsOf(headers: Header[]): Record<string, string | null> {
  const pairs = headers.map(({ name = "", text = "", secret, isHidden }) => {
    const value = secret ? `${text.trim()} \${secret:${secret}}`.trim() : text.trim();
    return [name.trim(), value === "" && isHidden ? null : value];
  });
  return Object.fromEntries(pairs);
}

type Changes = NonNullable<Parameters<Client["mcpServers"]["update"]>[1]>;

/** Only what was changed in the form, so that another's change to the rest stays. */
export function changesTo(base: Settings, { url, headers, oauth }: Values): Changes {
  const texts = textsOf(headers);
  const removed = Object.keys(base.headers).filter((key) => !Object.hasOwn(texts, key));
  const changed = Object.entries(texts).filter(([key, text]) => text !== null && text !== base.headers[key]);
  return {
    url: url?.trim() === base.url ? undefined : url?.trim(),
    headers: Object.fromEntries([...removed.map((key) => [key, null]), ...changed]),
    oauth: isSame(oauth, base.oauth) ? undefined : (oauth ?? null),
  };
}

/** Both versions of what `changes` would overwrite of a change that was made elsewhere since `base`. */
export function clashOf(changes: Changes, base: Settings, now: Settings): Clash | undefined {
  const flat = ({ url, oauth, headers }: Changes | Settings): Data => ({
    ...Object.fromEntries(Object.entries(headers ?? {}).map(([name, text]) => [`Header ${name}`, text])),
    Address: url,
    OAuth: oauth,
  });
  const [mine, before, theirs] = [flat(changes), flat(base), flat(now)];
  const keys = Object.keys(mine).filter(
    (key) =>
      mine[key] !== undefined && !isSame(before[key], theirs[key]) && !isSame(mine[key], theirs[key] ?? null),
  );
  const part = (version: Data): Data => Object.fromEntries(keys.map((key) => [key, version[key] ?? null]));
  return keys.length > 0 ? { mine: part(mine), theirs: part(theirs) } : undefined;
}
