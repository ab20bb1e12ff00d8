// A model's answer from its provider's own search. Sources come from the provider's fields, never from the text.

import type { LanguageModelV3StreamPart } from "@ai-sdk/provider";
import { z } from "zod";
import { AnyrtError } from "../../base/errors.ts";
import { type ModelRequest, textMessage } from "../llm/messages.ts";
import type { Model, Provider } from "../llm/providers.ts";
import { distinctSources, type Findings, type Source } from "./findings.ts";

/** Each search is charged for. This also stays short of the rounds after which Anthropic pauses a turn. */
const MAX_SEARCHES = 5;
/** Of the pages that were found, when the answer cites none. */
const MAX_UNCITED = 10;

const TOOLS: Partial<Record<Provider, ModelRequest["providerTool"]>> = {
  anthropic: {
    tools: [
      {
        type: "provider",
        id: "anthropic.web_search_20250305",
        name: "web_search",
        args: { maxUses: MAX_SEARCHES },
      },
    ],
  },
  openai: {
    tools: [{ type: "provider", id: "openai.web_search", name: "web_search", args: {} }],
    toolChoice: { type: "required" },
  },
  google: { tools: [{ type: "provider", id: "google.google_search", name: "google_search", args: {} }] },
};

/** What Anthropic and OpenAI put in a search's result, beside what the SDK tells as sources. */
const resultSchema = z.object({
  errorCode: z.string().optional(),
  sources: z.array(z.object({ url: z.string().optional() })).default([]),
});

type Ask = (request: ModelRequest, observe: (event: LanguageModelV3StreamPart) => void) => Promise<unknown>;

export async function groundedSearch(
  model: Model,
  query: string,
  today: string,
  ask: Ask,
): Promise<Findings> {
  const system =
    `Today is ${today}. Search the web, and answer from what you find, ` +
    "briefly and in the question's language. Give figures and dates. Say so where sources disagree or are silent.";
  const request = { system, messages: [textMessage("user", query)], providerTool: TOOLS[model.provider] };
  let events: LanguageModelV3StreamPart[] = [];
  await ask(request, (event) => {
    if (event.type === "stream-start") events = [];
    events.push(event);
  });
  return findingsIn(events, model);
}

function findingsIn(events: LanguageModelV3StreamPart[], { name }: Model): Findings {
  const cited: Partial<Source>[] = [];
  const found: Partial<Source>[] = [];
  let failure: string | undefined;
  let answer = "";
  let isCut = false;
  for (const event of events) {
    if (event.type === "text-delta") answer += event.delta;
    if (event.type === "tool-result") {
      const result = resultSchema.safeParse(event.result).data;
      found.push(...(result?.sources ?? []));
      if (event.isError) failure = result?.errorCode ?? "failed";
      // What comes before the first citation only announces a search.
      answer = cited.length === 0 ? "" : `${answer.trimEnd()}\n\n`;
    }
    if (event.type === "source" && event.sourceType === "url") {
      const { url, title, providerMetadata: { anthropic } = {} } = event;
      const snippet = typeof anthropic?.citedText === "string" ? anthropic.citedText : undefined;
      (anthropic && snippet === undefined ? found : cited).push({ url, title, snippet });
    }
    if (event.type === "finish") {
      isCut = event.finishReason.unified !== "stop" || event.finishReason.raw === "pause_turn";
    }
  }
  const mentioned = found.filter(({ url }) => url && answer.includes(url));
  const sources = distinctSources([
    ...cited,
    ...mentioned,
    ...(cited.length > 0 ? [] : found.slice(0, MAX_UNCITED)),
  ]);
  if (sources.length === 0 && failure) {
    throw new AnyrtError(
      "search_failed",
      `The search of ${name} failed (${failure}). Try again, or ask for less.`,
    );
  }
  return { answer: answer.trim(), isCut, sources };
}
