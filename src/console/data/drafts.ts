// What has been typed and not saved. It is in IndexedDB, which takes files and long texts, and the tabs share it.

const NAME = "anyrt.drafts";

function done<Result>(request: IDBRequest<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** The name of a draft that is discarded with the draft `whole`. */
export function partOf(whole: string, part: string): string {
  return `${whole}\n${part}`;
}

export class Drafts {
  /** The browser has refused to store one, so they last only as long as this tab. */
  isFailing = false;
  private readonly values = new Map<string, unknown>();
  private readonly listeners = new Set<() => void>();
  private readonly tabs = new BroadcastChannel(NAME);
  private database: IDBDatabase | undefined;

  /** Never rejects. */
  async load(): Promise<void> {
    this.tabs.onmessage = ({ data: [key, value] }) => this.remember(key, value);
    try {
      const opening = indexedDB.open(NAME);
      opening.onupgradeneeded = () => opening.result.createObjectStore(NAME);
      this.database = await done(opening);
      const store = this.database.transaction(NAME).objectStore(NAME);
      const [keys, values] = await Promise.all([done(store.getAllKeys()), done(store.getAll())]);
      // What another tab has sent meanwhile is newer.
      for (const [index, key] of (keys as string[]).entries())
        if (!this.values.has(key)) this.values.set(key, values[index]);
    } catch {
      this.fail();
    }
  }

  get(key: string): unknown {
    return this.values.get(key);
  }

  /** Those that start with `prefix`. */
  keys(prefix: string = ""): string[] {
    return [...this.values.keys()].filter((key) => key.startsWith(prefix) && this.get(key) !== undefined);
  }

  /** `undefined` removes it. */
  set(key: string, value: unknown): void {
    this.remember(key, value);
    this.tabs.postMessage([key, value]);
    try {
      const transaction = (this.database as IDBDatabase).transaction(NAME, "readwrite");
      transaction.onabort = () => this.fail();
      if (value === undefined) transaction.objectStore(NAME).delete(key);
      else transaction.objectStore(NAME).put(value, key);
      // Or a tab that closes at once would take the transaction with it.
      transaction.commit();
    } catch {
      this.fail();
    }
  }

  /** With its parts. */
  discard(key: string): void {
    for (const each of [key, ...this.keys(partOf(key, ""))]) this.set(each, undefined);
  }

  clear(): void {
    for (const key of this.keys()) this.set(key, undefined);
  }

  /** Returns what ends it. */
  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  private remember(key: string, value: unknown): void {
    this.values.set(key, value);
    for (const listener of this.listeners) listener();
  }

  private fail(): void {
    this.isFailing = true;
    for (const listener of this.listeners) listener();
  }
}
