const RETRY_MS = 2000;

/**
 * Keeps `follow` going while the tab is in view, and returns what ends that. A browser has six connections to a
 * server for all of its tabs, so a hidden one must hold none.
 */
export function whileVisible(
  follow: (signal: AbortSignal) => Promise<void>,
  onError: (error: unknown) => void,
): () => void {
  let controller = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;

  function stop(): void {
    clearTimeout(timer);
    controller.abort();
  }

  function restart(): void {
    stop();
    if (document.hidden) return;
    controller = new AbortController();
    const { signal } = controller;
    follow(signal).catch((error: unknown) => {
      if (signal.aborted) return;
      timer = setTimeout(restart, RETRY_MS);
      onError(error);
    });
  }

  document.addEventListener("visibilitychange", restart);
  restart();
  return () => {
    document.removeEventListener("visibilitychange", restart);
    stop();
  };
}

/** Calls that come within `ms` of the first become one. */
export function gathered(work: () => unknown, ms: number): () => void {
  let isDue = false;
  return () => {
    if (isDue) return;
    isDue = true;
    setTimeout(() => {
      isDue = false;
      work();
    }, ms);
  };
}
