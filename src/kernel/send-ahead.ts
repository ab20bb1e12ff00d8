// Posting a job copies it twice, and holds the host's thread for that long. So the large parts of a recipe go first,
// in slices, once the budget has room for the worker's copy.

import { MiB } from "../base/limits.ts";
import type { Grow } from "../work/pool.ts";
import type { Work } from "../work/work.ts";
import type { Origin } from "./jobs.ts";
import type { Step } from "./protocol.ts";
import { bytesOfStep } from "./state.ts";
import type { Thread } from "./thread.ts";

const LARGE_BYTES = 4 * MiB;

export async function sendAhead(
  recipe: NonNullable<Origin["recipe"]>,
  thread: Thread,
  grow: Grow,
  work: Work,
): Promise<void> {
  if (recipe.image && recipe.image.length > LARGE_BYTES) {
    await grow(recipe.image.length);
    recipe.image = await copyOf(recipe.image, work);
    recipe.isMoved = true;
  }
  const steps = recipe.steps as Step[];
  const bytes = steps.reduce((sum, step) => sum + bytesOfStep(step), 0);
  if (bytes <= LARGE_BYTES) return;
  await grow(bytes);
  for (const [index, step] of steps.entries()) {
    await work.pause();
    thread.sendStep(step, index === 0);
  }
  recipe.steps = "sent ahead";
}

async function copyOf(image: Uint8Array, work: Work): Promise<Uint8Array> {
  const copy = Buffer.allocUnsafeSlow(image.length);
  for (let start = 0; start < image.length; start += MiB) {
    await work.pause();
    copy.set(image.subarray(start, start + MiB), start);
  }
  return copy;
}
