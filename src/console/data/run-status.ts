export function isUnderWay({ status }: { status: string }): boolean {
  return status === "running" || status === "suspended";
}

/** A run that was cancelled has the status "error", and has not failed. */
export function statusOf(run: { status: string; isStopped?: boolean; error?: unknown }): string {
  return run.isStopped || Object(run.error).code === "cancelled" ? "stopped" : run.status;
}
