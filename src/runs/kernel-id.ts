import { derivedId } from "../base/ids.ts";

export function kernelId(space: string, name: string): string {
  return derivedId("kernel", space, name);
}

export function scratchKernelId(space: string, key: string): string {
  return derivedId("kernel", space, "scratch", key);
}

/** The kernel of a chat's loop is named by this and the chat's name. */
export const TURN_KERNEL = "turn of ";
