// An MCP server as its form has it. An address or a header may hold a key, so only a part of it is kept as a draft.

import type { Client } from "anyrt/client";
import { useState } from "preact/hooks";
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
