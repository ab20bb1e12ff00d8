import {
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  type InputRequiredResult,
  McpServer,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { z } from "zod";
import { AnyrtError } from "../../base/errors.ts";
import { version } from "../../base/version.ts";
import { CODE_MEANING } from "../../catalog/tools-prompt.ts";
import type { RunResult } from "../../runs/results/result.ts";
import type { System } from "../../runtime.ts";
import { type Lender, type LentKernel, reachOfAgent, type Visit } from "../lender.ts";
import { answersIn, questionsOf } from "./approvals.ts";
import { contentOf, serveFiles } from "./files.ts";
import { FirstListing } from "./first-listing.ts";
import { offerOf } from "./offer.ts";

/** The official client gives up after 60 s, and may be told to count from the last progress. */
const HEARTBEAT_MS = 5000;
const MAX_APPROVAL_ROUNDS = 1000;

const inputSchema = z.object({
  code: z.string().describe(CODE_MEANING),
  cancelSuspended: z
    .boolean()
    .optional()
    .describe("Cancel an earlier cell that still waits, and run this one."),
});

const WHILE_SUSPENDED =
  'The user can answer an approval with "anyrt interrupts resolve ID". Until the cell has ended no other ' +
  "can run, unless you cancel it with cancelSuspended.";

export interface McpTerms {
  system: System;
  lender: Lender;
  kernel: LentKernel;
  /** Goes around each call's work. `signal` aborts when the client cancels. */
  around?(
    call: Pick<ServerContext["mcpReq"], "id" | "signal">,
    work: (terms: Pick<Visit<never>, "signal" | "isBackground">) => Promise<RunResult>,
  ): Promise<RunResult>;
}

/** Over HTTP one is made for each request, so it holds no state of its own. */
export async function createMcpServer(terms: McpTerms): Promise<McpServer> {
  const { system, lender, kernel, around = ({ signal }, work) => work({ signal }) } = terms;
  const { instructions, description } = await offerOf(system, kernel);
  const firstListing = kernel.reach.only === "gateway" ? new FirstListing(system, kernel) : undefined;
  const server = new McpServer(
    { name: "anyrt", version },
    {
      instructions,
      capabilities: { tools: { listChanged: firstListing !== undefined } },
      inputRequired: { maxRounds: MAX_APPROVAL_ROUNDS },
    },
  );

  async function runCell(
    { code, cancelSuspended = false }: z.output<typeof inputSchema>,
    context: ServerContext,
  ): Promise<CallToolResult | InputRequiredResult> {
    const { requestState, inputResponses } = context.mcpReq;
    const runId = requestState<string>();
    const result = await around(context.mcpReq, async (visit) => {
      if (runId !== undefined) return lender.answer({ kernel, ...visit }, runId, answersIn(inputResponses));
      const missing = (await firstListing?.before(code, visit.signal)) ?? [];
      // The agent may have been changed since the client connected.
      const { agent, context: values = {} } = kernel.reach;
      const reach = agent === undefined ? kernel.reach : await reachOfAgent(system, agent, values);
      const cell = { code, cancelsSuspended: cancelSuspended };
      const ran = await lender.run({ kernel: { ...kernel, reach }, ...visit }, cell);
      return { ...ran, digest: [...missing, ran.digest].join("\n\n") };
    });
    return (
      (canAskUser(server, context) && questionsOf(kernel, result)) ||
      replyOf(result, await contentOf(lender, kernel, result.files ?? []))
    );
  }

  const tool = server.registerTool(
    "run_cell",
    { title: "Run a cell", description, inputSchema },
    (input, context) => withHeartbeat(context, runCell(input, context).catch(refusalOf)),
  );
  serveFiles(server, lender, kernel);
  // A gateway has one client, for as long as its process lives. A client may have gone when it is told.
  const describe = async (): Promise<void> =>
    tool.update({ description: (await offerOf(system, kernel)).description });
  if (firstListing) system.settings.on("changed", () => describe().catch(() => {}));
  return server;
}

/** Since 2026 each request states them. Before, only the handshake did, which a request over HTTP has not seen. */
function canAskUser({ server }: McpServer, { mcpReq }: ServerContext): boolean {
  const stated = Reflect.get(mcpReq.envelope ?? {}, CLIENT_CAPABILITIES_META_KEY) as
    | ClientCapabilities
    | undefined;
  const { elicitation } = stated ?? server.getClientCapabilities() ?? {};
  return elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined);
}

function replyOf({ status, digest, runId }: RunResult, files: CallToolResult["content"]): CallToolResult {
  const text = status === "suspended" ? `${digest}\n\n${WHILE_SUSPENDED}` : digest;
  return {
    content: [{ type: "text", text }, ...files],
    isError: status === "error",
    _meta: { "anyrt/runId": runId },
  };
}

function refusalOf(error: unknown): CallToolResult {
  if (!(error instanceof AnyrtError && error.code === "kernel_busy")) throw error;
  return { content: [{ type: "text", text: `${error.message}\n\n${WHILE_SUSPENDED}` }], isError: true };
}

function withHeartbeat<Result>({ mcpReq }: ServerContext, work: Promise<Result>): Promise<Result> {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken === undefined) return work;
  // The time, because progress must also rise from one round of approvals to the next.
  const beat = (): void => {
    const params = { progressToken, progress: Math.floor(process.uptime()), message: "The cell is running." };
    // The client may have gone.
    mcpReq.notify({ method: "notifications/progress", params }).catch(() => {});
  };
  const timer = setInterval(beat, HEARTBEAT_MS);
  return work.finally(() => clearInterval(timer));
}
