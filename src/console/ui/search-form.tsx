import { useQueryClient } from "@tanstack/preact-query";
import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { SEARCH } from "../data/queries.ts";
import { SearchBox } from "./fields.tsx";

interface Props {
  label: string;
  /** What the results on the page are for. */
  query: string;
  /** At Enter, and with "" when the box is emptied. */
  onSearch(query: string): void;
}

/** For a search that the server does. The same words again load anew each query whose key starts with `SEARCH`. */
export function SearchForm({ label, query, onSearch }: Props): VNode {
  const queries = useQueryClient();
  const [typed, setTyped] = useState(query);
  useLayoutEffect(() => setTyped(query), [query]);

  function submitted(event: Event): void {
    event.preventDefault();
    if (typed.trim() === query) void queries.resetQueries({ queryKey: [SEARCH] });
    else onSearch(typed.trim());
  }

  function changed(text: string): void {
    setTyped(text);
    if (!text && query) onSearch("");
  }

  return (
    <form onSubmit={submitted}>
      <SearchBox label={label} value={typed} onChange={changed} />
    </form>
  );
}
