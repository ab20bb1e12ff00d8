/** `randomUUID` is missing from a page that is not served over TLS. */
export function randomKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/** Of a random length around `ms`, so that clients that were dropped together do not come back together. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, ms * (0.5 + Math.random()));
    signal?.addEventListener("abort", wake);
  });
}
