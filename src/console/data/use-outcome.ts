import { skipToken, type UseQueryResult, useQuery } from "@tanstack/preact-query";
import type { Client } from "anyrt/client";
import { isUnderWay } from "./run-status.ts";
import { useSession } from "./session.ts";
import type { Reply, RunResult } from "./types.ts";

export type Outcome = RunResult | { status: "running"; runId: string };

/** How long a request that starts a run waits for it. A longer run is followed, and holds no connection. */
export const FIRST_WAIT_MS = 250;

/** A run outside a chat makes no event. */
const POLL_MS: Record<string, number> = { running: 400, suspended: 2000 };

/** Follows a run until it has ended. */
export function useOutcome(runId: string | undefined): UseQueryResult<Outcome> {
  const { client } = useSession();
  return useQuery<Outcome>({
    queryKey: ["outcome", runId],
    queryFn: runId ? () => client.request<Outcome>("GET", `/runs/${runId}/result`) : skipToken,
    staleTime: ({ state }) => (state.data && !isUnderWay(state.data) ? "static" : 0),
    refetchInterval: ({ state }) => POLL_MS[state.data?.status ?? ""] ?? false,
  });
}

/** Of a run that has ended. */
export function useEnding(runId: string | undefined): UseQueryResult<Reply<Client["ending"]>> {
  const { client } = useSession();
  return useQuery({
    queryKey: ["ending", runId],
    queryFn: runId ? () => client.ending(runId) : skipToken,
    staleTime: "static",
  });
}
