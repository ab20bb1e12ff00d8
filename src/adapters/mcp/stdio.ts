import type { Readable, Writable } from "node:stream";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import type { System } from "../../runtime.ts";
import { Lender, type LentKernel } from "../lender.ts";
import { createMcpServer } from "./server.ts";

interface StdioTerms {
  stdin: Readable;
  stdout: Writable;
  signal: AbortSignal;
  onerror(error: Error): void;
}

/** Returns when the client has closed its end, or the signal aborts. */
export async function serveOnStdio(
  system: System,
  kernel: LentKernel,
  { stdin, stdout, signal, onerror }: StdioTerms,
): Promise<void> {
  const lender = new Lender(system);
  const transport = new StdioServerTransport(stdin, stdout);
  const served = serveStdio(() => createMcpServer({ system, lender, kernel }), { transport, onerror });
  await new Promise<void>((resolve) => {
    const tellServer = transport.onclose;
    transport.onclose = (): void => {
      tellServer?.();
      resolve();
    };
    signal.addEventListener("abort", () => resolve());
  });
  await served.close();
}
