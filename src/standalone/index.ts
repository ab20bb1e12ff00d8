// The entry of `@anyrt/kernel` for Node, Bun, Deno and browsers.

import { encodeText } from "../base/platform.ts";
import { JS_STACK_BYTES } from "../kernel/quickjs.ts";
import { WASM, WORKER } from "./built.js";
import { inflate } from "./deflate.ts";
import { openerOn } from "./open.ts";
import { spawnerOf } from "./spawn.ts";
import type { Kernel, KernelOptions } from "./types.ts";

export { AnyrtError } from "../base/errors.ts";
export type { HostTool, ToolCallOptions } from "../effects/tools/host-tool.ts";
export type { Interrupt, RunError, RunResult } from "../runs/results/result.ts";
export type { Approval, CellOptions, Kernel, KernelLimits, KernelOptions, ResumeOptions } from "./types.ts";

/** Only Node gives a worker the stack that is asked for. Bun and Deno give it about twice what this needs. */
const FIXED_STACK_BYTES = 128 * 1024;

const { node, bun, deno } = globalThis.process?.versions ?? {};

const open = openerOn({
  module: async () => WebAssembly.compile(await inflate(encodeText(WASM, "base64"))),
  spawn: spawnerOf(WORKER),
  stackBytes: bun || deno ? FIXED_STACK_BYTES : node ? JS_STACK_BYTES : undefined,
  memoryMiB: 256,
});

/** Opens a new kernel, or the one that `state` holds. */
export function openKernel(options?: KernelOptions): Promise<Kernel> {
  return open(options);
}
