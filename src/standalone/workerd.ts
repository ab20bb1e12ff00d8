// The entry of `@anyrt/kernel` for workerd, which has no threads, and compiles only wasm that is imported.

import module from "./engine.wasm";
import { openerOn } from "./open.ts";

export { AnyrtError } from "../base/errors.ts";

/** An isolate on Cloudflare has 128 MB, for the heap, its images and the application. */
const MEMORY_MIB = 32;

export const openKernel = openerOn({
  module: async () => module,
  spawn: undefined,
  memoryMiB: MEMORY_MIB,
});
