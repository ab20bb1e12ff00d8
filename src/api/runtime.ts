import { z } from "zod";
import { parseArgument } from "../base/arguments.ts";
import { strict } from "../base/strict.ts";
import { openSystem, type RuntimeOptions, type System } from "../runtime.ts";
import { refuseUnsetUrl, runtimeOptions, text } from "./arguments.ts";
import { deliverCallback } from "./callbacks.ts";
import { type LocalLink, linkTo } from "./in-process.ts";
import { type Api, apiOver } from "./portable/api.ts";

export interface WorkspaceOptions {
  /** With `false`, its runs are the owner's own: they have all the home's secrets, and may pick any model. */
  confined?: boolean;
}

const workspaceOptions = strict({ confined: z.boolean().optional() });

/** The methods that a client has too, in one working space of an open home. */
export interface Workspace extends Api {
  /**
   * Another working space, made on first use. It has its own data, programs, chats, kernels and secrets, and sees no others.
   * The methods that concern the whole home, such as `deploy` and `tokens`, do the same on every one.
   * Use it at once, or await it to know that it has been made.
   */
  workspace(name: string, options?: WorkspaceOptions): Workspace & Promise<Workspace>;
}

/** New runs are in the working space "home". The runs and interrupts of every working space can be seen. */
export interface Runtime extends Workspace {
  /** Stores a webhook tool's answer, posted to `url`, and goes on with its run in the background. */
  deliverCallback(url: string, body: { result?: unknown; error?: unknown }): Promise<{ runId: string }>;
  /** Cancels the runs that a call is waiting for, and parks those in the background. Suspended runs stay. */
  close(): Promise<void>;
}

/** Opens a home, and creates it on first use. Any number of processes may have one home open. */
export async function openRuntime(options: RuntimeOptions = {}): Promise<Runtime> {
  parseArgument("options", runtimeOptions, options);
  refuseUnsetUrl(options);
  return runtimeOf(await openSystem(options));
}

export function runtimeOf(system: System): Runtime {
  const link = linkTo(system);
  return {
    ...workspaceOver(link),
    async deliverCallback(url, body) {
      system.closing.throwIfAborted();
      return deliverCallback(system, parseArgument("url", text, url), body);
    },
    close: link.close,
  };
}

function workspaceOver(link: LocalLink): Workspace {
  return {
    ...apiOver(link),
    workspace(name, options = {}) {
      const other = link.workspace(name, parseArgument("options", workspaceOptions, options).confined);
      const workspace = workspaceOver(other);
      const made = other.ready.then(() => workspace);
      made.catch(() => {});
      return Object.assign(made, workspace);
    },
  };
}
