interface Line {
  inside: number;
  waiting: Set<() => void>;
}

export interface Entrant {
  space: string;
  signal?: AbortSignal;
}

/** Lets a few callers in at once, and fewer of one working space. Spaces take turns, and each keeps its order. */
export class FairLimit {
  private readonly most: { inAll: number; perSpace: number };
  /** The space that is next comes first. */
  private readonly lines = new Map<string, Line>();
  private inside = 0;

  constructor(most: { inAll: number; perSpace: number }) {
    this.most = most;
  }

  /** Rejects with the signal's reason while it waits. */
  async pass<Result>({ space, signal }: Entrant, work: () => Promise<Result>): Promise<Result> {
    signal?.throwIfAborted();
    const line = this.lines.get(space) ?? { inside: 0, waiting: new Set() };
    this.lines.set(space, line);
    await new Promise<void>((resolve, reject) => {
      const enter = (): void => {
        signal?.removeEventListener("abort", leave);
        resolve();
      };
      const leave = (): void => {
        line.waiting.delete(enter);
        this.admit();
        reject(signal?.reason);
      };
      line.waiting.add(enter);
      this.admit();
      if (line.waiting.has(enter)) signal?.addEventListener("abort", leave, { once: true });
    });
    try {
      return await work();
    } finally {
      this.inside -= 1;
      line.inside -= 1;
      this.moveToEnd(space, line);
      this.admit();
    }
  }

  protected hasRoom(): boolean {
    return this.inside < this.most.inAll;
  }

  /** A line that is moved to the end is met again by this loop. */
  protected admit(): void {
    for (const [space, line] of this.lines) {
      const [enter] = line.waiting;
      if (!enter && line.inside === 0) this.lines.delete(space);
      if (!enter || line.inside >= this.most.perSpace || !this.hasRoom()) continue;
      line.waiting.delete(enter);
      line.inside += 1;
      this.inside += 1;
      this.moveToEnd(space, line);
      enter();
    }
  }

  private moveToEnd(space: string, line: Line): void {
    this.lines.delete(space);
    this.lines.set(space, line);
  }
}
