import type { QueryClient } from "@tanstack/preact-query";
import { ApiError, type Client, type ServerEvent } from "anyrt/client";
import { useEffect, useState } from "preact/hooks";
import { reload } from "./queries.ts";
import { gathered, whileVisible } from "./while-visible.ts";

/** After these, a list or a count may be out of date. */
const TELLING: ServerEvent["type"][] = [
  "run_start",
  "run_end",
  "turn_start",
  "cell_end",
  "interrupt",
  "interrupt_end",
];
const GATHER_MS = 300;
/** For what makes no event, such as a deploy or a sync. */
const IDLE_MS = 20_000;

/** Keeps the page's queries up to date, by the events of the working space. */
export function useLiveUpdates(
  client: Client,
  queries: QueryClient,
  onRefused: () => unknown,
): { isAway: boolean } {
  const [isAway, setAway] = useState(false);

  useEffect(() => {
    const reloadSoon = gathered(() => reload(queries), GATHER_MS);
    const idle = setInterval(() => document.hidden || reloadSoon(), IDLE_MS);
    const stop = whileVisible(
      async (signal) => {
        await client.me();
        setAway(false);
        reloadSoon();
        for await (const { type } of client.events({ signal })) if (TELLING.includes(type)) reloadSoon();
      },
      (error) => (error instanceof ApiError && error.code === "unauthorized" ? onRefused() : setAway(true)),
    );
    return () => {
      stop();
      clearInterval(idle);
    };
  }, [client]);

  return { isAway };
}
