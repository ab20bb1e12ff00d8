// Lends kernels to a model whose loop is someone else's: an MCP client's, or the AI SDK's.

import { type Context, resolveContext } from "../agents/context.ts";
import { type Scope, storedScope } from "../agents/scope.ts";
import { type Caller, principalFor } from "../api/access.ts";
import { interruptView } from "../api/chat-view.ts";
import type { Json } from "../base/codec.ts";
import { AnyrtError } from "../base/errors.ts";
import { FileReference, type StoredFile } from "../base/file-reference.ts";
import { randomId } from "../base/ids.ts";
import type { Limits } from "../base/limits.ts";
import { cutMiddle } from "../base/measure.ts";
import { Turnstile } from "../base/turnstile.ts";
import { HostFiles } from "../effects/files/host-files.ts";
import { kernelId } from "../runs/kernel-id.ts";
import { afterSuspended, linkText, suspensionText } from "../runs/results/digest.ts";
import type { Interrupt, RunResult } from "../runs/results/result.ts";
import { findRun, lastRunOf, type RunRow } from "../runs/table.ts";
import type { Answer } from "../runs/trace/journal.ts";
import type { System } from "../runtime.ts";

const MAX_WAITS_CHARS = 4000;

export interface LentKernel {
  space: string;
  id: string;
  name?: string;
  borrower: Caller;
  reach: Reach;
}

/** What a lent kernel's cells reach. Empty: all that the default agent does. */
export type Reach = Partial<
  Pick<Scope, "only" | "agent" | "context" | "approveWrites" | "cell" | "depth" | "tokens">
>;

/** With the agent's context, approvals and limits as they are defined now. */
export async function reachOfAgent({ agents }: System, agent: string, given: Context): Promise<Reach> {
  const { context: fields, approve_writes, limits } = (await agents.load(agent)).definition;
  const { cell_fuel: fuel, cell_timeout_ms: timeoutMs, depth, tokens } = limits;
  const context = resolveContext(agent, fields, given);
  return { agent, context, approveWrites: approve_writes, cell: { fuel, timeoutMs }, depth, tokens };
}

export function lentKernel(borrower: Caller, name: string | undefined, reach: Reach = {}): LentKernel {
  const { space } = borrower;
  return {
    borrower,
    reach,
    space,
    name,
    id: name === undefined ? randomId("kernel") : kernelId(space, name),
  };
}

/** Those that the kernel's borrower may answer. Whoever sits at a bound token's client is taken for the user. */
export function approvalsFor({ borrower }: LentKernel, result: RunResult): Interrupt[] {
  const interrupts = result.status === "suspended" ? result.interrupts : [];
  const isStaff = borrower.isStaff && borrower.token.workspace === undefined;
  return interrupts.filter(({ kind, audience }) => kind === "approval" && (isStaff || audience === "user"));
}

export interface Visit<Request> {
  kernel: LentKernel;
  signal?: AbortSignal;
  /** What `requestOf` gives while this call has the kernel. */
  request?: Request;
  isBackground?: boolean;
}

interface NewCell {
  code: string;
  scope?: Record<string, Json>;
  /** Whether a cell that is still suspended gives way. If not, this one is refused with `kernel_busy`. */
  cancelsSuspended: boolean;
}

export class Lender<Request = never> {
  private readonly system: System;
  private readonly turnstile = new Turnstile();
  private readonly requests = new Map<string, Request | undefined>();

  constructor(system: System) {
    this.system = system;
  }

  /** If an earlier cell was suspended, the digest begins with what has become of it. */
  run(visit: Visit<Request>, { code, scope, cancelsSuspended }: NewCell): Promise<RunResult> {
    const { kernel, signal, isBackground } = visit;
    const { runs } = this.system;
    return this.inTurn(visit, async () => {
      const earlier = await this.suspended(kernel);
      let ended = earlier && (await runs.resume(earlier.id, { signal, isBackground }));
      if (ended?.status === "suspended") {
        if (!cancelsSuspended) {
          const { digest } = await this.shown(kernel, ended);
          throw new AnyrtError("kernel_busy", `Not run, because of an earlier cell. ${digest}`);
        }
        ended = await runs.cancel(ended.runId);
      }
      const task = { kind: "cell", source: code } as const;
      const { borrower, space, reach, ...choice } = kernel;
      const own = storedScope({
        context: {},
        ...reach,
        ...principalFor(borrower),
        isLent: true,
        writtenIn: kernel.id,
      });
      const terms = {
        space,
        scope: { ...scope, ...own },
        limits: own.cell as Partial<Limits>,
        signal,
        isBackground,
      };
      return afterSuspended(
        ended,
        await this.shown(kernel, await runs.start({ task, kernel: choice, ...terms })),
      );
    });
  }

  /** The ids have been through a client, so only what this kernel's run still waits for is answered. */
  answer(visit: Visit<Request>, runId: string, answers: Map<string, Answer>): Promise<RunResult> {
    const { kernel, signal, isBackground } = visit;
    const { runs, store } = this.system;
    return this.inTurn(visit, async () => {
      if ((await findRun(store.db, runId))?.kernel_id !== kernel.id) {
        throw new AnyrtError("unknown_run", "This kernel has no such cell, so nothing was answered.");
      }
      const listeners = { signal, isBackground };
      let result = await runs.resume(runId, listeners);
      const by = { token: kernel.borrower.token.name };
      for (const [id, answer] of answers) {
        if (!approvalsFor(kernel, result).some((open) => open.id === id)) continue;
        result = await runs.resolve(id, { ...answer, by }, listeners).catch((error: AnyrtError) => {
          if (error.code !== "already_resolved") throw error;
          return runs.resume(runId, listeners);
        });
      }
      return this.shown(kernel, result);
    });
  }

  async base64Of({ space }: LentKernel, file: StoredFile): Promise<string> {
    return (await new HostFiles(this.system.store).read(space, new FileReference(file))).toString("base64");
  }

  /** Only a kernel's last run can be unfinished. */
  async suspended({ id }: LentKernel): Promise<RunRow | undefined> {
    const last = await lastRunOf(this.system.store.db, id);
    return last?.status === "suspended" ? last : undefined;
  }

  /** The request on whose behalf a run, or the cell at the top of its tree, is running now. */
  async requestOf(runId: string): Promise<Request | undefined> {
    const { db } = this.system.store;
    const run = await findRun(db, runId);
    const root = run?.parent_id ? await findRun(db, run.root_id) : run;
    return root && this.requests.get(root.kernel_id);
  }

  /** What a call waits with has its context and its bound arguments filled in, and those are not the borrower's to see. */
  private async shown({ reach, borrower }: LentKernel, result: RunResult): Promise<RunResult> {
    if (result.status !== "suspended" || reach.agent === undefined) return result;
    const viewer = { db: this.system.store.db, isStaff: borrower.isStaff };
    const interrupts = (await Promise.all(
      result.interrupts.map((one) => interruptView(one, viewer)),
    )) as Interrupt[];
    const waits = cutMiddle(suspensionText({ interrupts, wakesAt: result.wakesAt }), MAX_WAITS_CHARS);
    return {
      ...result,
      interrupts,
      digest: [waits, ...interrupts.map(linkText)].filter(Boolean).join("\n\n"),
    };
  }

  private async inTurn(
    { kernel, signal, request }: Visit<Request>,
    work: () => Promise<RunResult>,
  ): Promise<RunResult> {
    const result = await this.turnstile.pass(kernel.id, signal, () => {
      this.requests.set(kernel.id, request);
      return work().finally(() => this.requests.delete(kernel.id));
    });
    if (result) return result;
    throw new AnyrtError("cancelled", "Not run: the request was cancelled.");
  }
}
