// How the console loads and acts. A page calls `useQuery`, and is loaded again whenever something may have changed.
// One whose load is costly, or whose data cannot change, sets `staleTime: "static"`.

import { type Query, QueryClient, type QueryKey, useMutation } from "@tanstack/preact-query";
import { isAway } from "./errors.ts";

const RETRY_MS = 2000;

/** The first part of the key of every search. A search that is sent again drops their results. */
export const SEARCH = "search";

export function createQueries(): QueryClient {
  // Nothing outlives its page, so no form starts from old data. A server on this machine needs no network.
  const shared = { gcTime: 0, networkMode: "always" } as const;
  return new QueryClient({
    defaultOptions: {
      queries: {
        ...shared,
        retry: (_, error) => isAway(error),
        retryDelay: RETRY_MS,
        refetchOnWindowFocus: false,
      },
      mutations: shared,
    },
  });
}

/**
 * Loads again what is on the page, or what is under `queryKey`. A load that is under way may be older than the change,
 * so another follows it. To cancel it would show nothing for as long as changes come faster than loads end.
 */
export async function reload(queries: QueryClient, queryKey?: QueryKey): Promise<void> {
  async function again(query: Query): Promise<void> {
    await query.promise?.catch(() => {});
    await queries.invalidateQueries({ queryKey: query.queryKey, exact: true }, { cancelRefetch: false });
  }
  await Promise.all(queries.getQueryCache().findAll({ queryKey, type: "active" }).map(again));
}

interface Action {
  isPending: boolean;
  error: Error | null;
  /** What `work` throws becomes `error`. */
  mutate(work: () => unknown): void;
  reset(): void;
}

/** The work comes with each call, since a mutation takes new options only after the paint, and a key may be quicker. */
export function useAction(): Action {
  return useMutation({ mutationFn: async (work: () => unknown) => work() });
}
