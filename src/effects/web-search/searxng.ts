import { z } from "zod";
import type { Config } from "../../base/config.ts";
import { AnyrtError } from "../../base/errors.ts";
import { MiB } from "../../base/limits.ts";
import type { Secrets } from "../../store/secrets.ts";
import type { Work } from "../../work/work.ts";
import { HttpClient } from "../http/client.ts";
import type { HeaderList } from "../http/exchange.ts";
import { distinctSources, type Findings } from "./findings.ts";

const MAX_RESULTS = 8;
const MAX_BODY_BYTES = 8 * MiB;
/** Of each list in a reply. A page of results has about 30. */
const MAX_READ = 200;

const text = z.string().optional().catch(undefined);

function listOf<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z.preprocess((list) => (Array.isArray(list) ? list.slice(0, MAX_READ) : list), z.array(item));
}

const replySchema = z.object({
  results: listOf(z.object({ url: text, title: text, content: text })),
  /** Pairs of an engine and what went wrong. */
  unresponsive_engines: listOf(z.array(z.unknown())).catch([]),
});

const ADVICE: Record<number, string> = {
  403: 'Add "json" to search.formats in its settings.yml.',
  429: "Its limiter blocks programs. Turn off server.limiter in its settings.yml, or put this machine on its pass list.",
};

/** `server` is the owner's, so it may be a private host. */
export async function searxng(
  server: URL,
  query: string,
  { network, secrets, work }: { network: Config["network"]; secrets: Secrets; work: Work },
): Promise<Findings> {
  const url = new URL(server);
  url.pathname = url.pathname.replace(/(\/search)?\/*$/, "/search");
  url.search = new URLSearchParams({ q: literal(query), format: "json" }).toString();
  const client = new HttpClient({ ...network, allow: [url.host], maxBodyBytes: MAX_BODY_BYTES }, secrets);
  const headers: HeaderList = [["accept", "application/json"]];
  const { signal } = work;
  const { status, body } = await work
    .holding((take) =>
      client.request({ url, method: "GET", headers, redirect: "manual", signal, work, take }),
    )
    .finally(() => client.close());

  const reply = status === 200 ? replySchema.safeParse(jsonIn(body)).data : undefined;
  if (!reply) {
    const advice =
      ADVICE[status] ?? "Check that it runs there, and check webSearch.searxngUrl in anyrt.yaml.";
    throw new AnyrtError(
      "search_failed",
      `SearXNG at ${url.host} gave no results (HTTP ${status}). ${advice}`,
    );
  }
  const sources = distinctSources(
    reply.results.map(({ content, ...page }) => ({ ...page, snippet: content })),
  );
  // With every engine down, the status is still 200.
  if (sources.length === 0 && reply.unresponsive_engines.length > 0) {
    const engines = reply.unresponsive_engines.map((pair) => pair.join(": ")).join("; ");
    throw new AnyrtError(
      "search_failed",
      `SearXNG found nothing, and engines failed (${engines}). Try again later.`,
    );
  }
  return { sources: sources.slice(0, MAX_RESULTS) };
}

/** A word that starts with one of these picks an engine, a language or a time limit, or redirects to another site. */
function literal(query: string): string {
  return query.replace(/(?<!\S)[!:<]\S+/g, '"$&"');
}

function jsonIn(body: Uint8Array): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(body));
  } catch {
    return undefined;
  }
}
