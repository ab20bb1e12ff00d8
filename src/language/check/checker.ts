import type { Entrant } from "../../base/fair-limit.ts";
import { createThread, DEFAULT_TIMEOUT_MS } from "../program/thread.ts";
import { pathInSpace } from "./layout.ts";
import type { CheckRequest, TypeFault } from "./request.ts";

export interface Checker {
  /** The targets' type errors. A check that passes the time limit gives one fault that says so. */
  check(request: CheckRequest, asker?: Entrant): Promise<TypeFault[]>;
  close(): Promise<void>;
}

export function createChecker(timeoutMs: number = DEFAULT_TIMEOUT_MS): Checker {
  const thread = createThread<CheckRequest, TypeFault[]>("language/checker-worker.js", timeoutMs);
  return {
    async check(request, asker) {
      const [spec = ""] = request.targets;
      const first = request.programs[spec];
      if (!first) return [];
      return thread.send(request, asker, (cause) => {
        const message = `Types could not be checked: ${cause}. Look for deeply nested or recursive types.`;
        return [{ file: pathInSpace(spec, first), line: 1, column: 1, message }];
      });
    },
    close: thread.close,
  };
}
