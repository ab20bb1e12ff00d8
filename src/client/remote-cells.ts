import { ROUTES } from "../api/portable/generated.ts";
import type { Cells, Link } from "../api/portable/link.ts";
import { resultOf } from "../api/portable/methods.ts";
import { randomKey } from "../api/portable/timing.ts";

export function remoteCells(link: Link, kernel: string | undefined): Cells {
  const scratch = kernel === undefined ? randomKey() : undefined;
  // Requests may overtake each other, so a cell is sent only when the one before it has its result.
  let last: Promise<unknown> = Promise.resolve();

  return {
    run(code, { signal, onEvent, timezone, ...limits }) {
      const fields = { code, kernel, scratch, limits, timezone, signal, onEvent };
      const aborted = new Promise((resolve) => {
        if (signal?.aborted) resolve(undefined);
        signal?.addEventListener("abort", resolve);
      });
      // A cancelled cell will not run, so it need not keep its place.
      const result = Promise.race([last, aborted]).then(() => resultOf(link, ROUTES.runCell, fields));
      last = Promise.allSettled([last, result]).then(() => {});
      return result as ReturnType<Cells["run"]>;
    },
    async fork(name, options) {
      await link.call(ROUTES.forkKernel, { ...options, kernel, scratch, name }).catch((error: unknown) => {
        if (Object(error).code !== "unknown_kernel") throw error;
      });
    },
    close: async () => (scratch ? link.call(ROUTES.closeScratch, { key: scratch }) : undefined),
  };
}
