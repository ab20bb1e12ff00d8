/**
 * Gives `work` a controller that aborts with any of `signals`, after `timeoutMs`, or when the work ends.
 * `AbortSignal.any` would leave an entry in the server's own signal for each request.
 */
export async function untilAny<Result>(
  signals: AbortSignal[],
  timeoutMs: number | undefined,
  work: (controller: AbortController) => Promise<Result>,
): Promise<Result> {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  const timer = timeoutMs === undefined ? undefined : setTimeout(abort, timeoutMs);
  if (timeoutMs === 0 || signals.some(({ aborted }) => aborted)) abort();
  for (const signal of signals) signal.addEventListener("abort", abort);
  try {
    return await work(controller);
  } finally {
    abort();
    clearTimeout(timer);
    for (const signal of signals) signal.removeEventListener("abort", abort);
  }
}
