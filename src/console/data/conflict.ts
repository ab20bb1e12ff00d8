import { ApiError } from "anyrt/client";

/** Whether a save was refused because it was made to an older revision. */
export function isConflict(error: unknown): boolean {
  return error instanceof ApiError && error.code === "conflict";
}
