import type { Compile, Compiled, ProgramSource } from "./facts.ts";
import { createThread, DEFAULT_TIMEOUT_MS } from "./thread.ts";

interface Compiler {
  /** The programs of one working space are compiled one at a time, each with the whole time limit. */
  compile: Compile;
  close(): Promise<void>;
}

export function createCompiler(timeoutMs: number = DEFAULT_TIMEOUT_MS): Compiler {
  const thread = createThread<ProgramSource, Compiled>("language/compiler-worker.js", timeoutMs);
  return {
    compile: (source, asker) =>
      thread.send(source, asker, (cause) => {
        const message = `The program could not be compiled: ${cause}. Look for deeply nested code or types.`;
        return { faults: [{ file: source.entry, line: 1, message }] };
      }),
    close: thread.close,
  };
}
