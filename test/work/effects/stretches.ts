import { existsSync, readFileSync } from "node:fs";

const THREAD_TIMES = "/proc/thread-self/schedstat";

/** On Linux, the time that this thread has run, so that a busy machine does not pass for a stall. Elsewhere, the clock. */
function threadMs() {
  return existsSync(THREAD_TIMES)
    ? Number.parseInt(readFileSync(THREAD_TIMES, "utf8"), 10) / 1e6
    : performance.now();
}

/** The function that it returns ends the watch, and gives the longest time for which the event loop did not turn. */
export function watchStretches() {
  let [last, longestMs] = [threadMs(), 0];
  const look = () => {
    const now = threadMs();
    [last, longestMs] = [now, Math.max(longestMs, now - last)];
  };
  const timer = setInterval(look, 1);
  return () => {
    clearInterval(timer);
    look();
    return Math.round(longestMs);
  };
}
