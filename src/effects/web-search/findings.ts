import { startOnOneLine } from "../../base/text.ts";

export interface Source {
  url: string;
  title: string;
  /** The page's own words, if the provider gave any. */
  snippet?: string;
}

export interface Findings {
  /** Absent: the provider only lists pages. */
  answer?: string;
  /** The answer stops early. */
  isCut?: boolean;
  sources: Source[];
}

const MAX_URL_CHARS = 4000;
const MAX_TITLE_CHARS = 200;
const MAX_SNIPPET_CHARS = 1500;

/** Web pages only, each once and in the order given, with all its snippets. */
export function distinctSources(given: Partial<Source>[]): Source[] {
  const byUrl = new Map<string, Source>();
  for (const { url = "", title, snippet } of given) {
    const host = /^https?:\/\/\S+$/i.test(url) && url.length <= MAX_URL_CHARS && URL.parse(url)?.host;
    if (!host) continue;
    const source = byUrl.get(url) ?? { url, title: startOnOneLine(title ?? "", MAX_TITLE_CHARS) || host };
    if (snippet && !source.snippet?.includes(snippet)) {
      source.snippet = startOnOneLine(
        source.snippet ? `${source.snippet} … ${snippet}` : snippet,
        MAX_SNIPPET_CHARS,
      );
    }
    byUrl.set(url, source);
  }
  return [...byUrl.values()];
}
