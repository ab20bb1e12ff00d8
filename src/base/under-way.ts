/** Work that a close must wait for. */
export class UnderWay {
  private readonly promises = new Set<Promise<unknown>>();

  track<Result>(work: () => Promise<Result>): Promise<Result> {
    const promise = work();
    this.promises.add(promise);
    return promise.finally(() => this.promises.delete(promise));
  }

  /** It also waits for what is begun meanwhile. */
  async close(): Promise<void> {
    while (this.promises.size > 0) await Promise.allSettled(this.promises);
  }
}
