// Starts a worker from a script's text, so that no bundler has a file to lose.

/** The wasm frames of 11,000 nested guest calls need this much native stack. */
const STACK_MIB = 256;

export interface Spawned {
  post(message: unknown): void;
  /** Whether it keeps the process alive. */
  setBusy(isBusy: boolean): void;
  end(): void;
}

export interface WorkerListeners {
  onMessage(message: unknown): void;
  onDeath(cause: string): void;
}

export type Spawn = (listeners: WorkerListeners) => Spawned;

interface WebWorker {
  onmessage(event: { data: unknown }): void;
  onerror(event: { message?: string; preventDefault(): void }): void;
  postMessage(message: unknown): void;
  terminate(): void;
}

/** `undefined` where there are no threads. */
export function spawnerOf(script: string): Spawn | undefined {
  const NodeWorker = globalThis.process?.getBuiltinModule?.("node:worker_threads")?.Worker;
  if (NodeWorker) {
    return ({ onMessage, onDeath }) => {
      const worker = new NodeWorker(script, {
        eval: true,
        execArgv: [],
        resourceLimits: { stackSizeMb: STACK_MIB },
      });
      worker.on("message", onMessage);
      worker.on("error", (error) => onDeath(error.message));
      worker.on("exit", () => onDeath("The thread ended."));
      return {
        post: (message) => worker.postMessage(message),
        setBusy: (isBusy) => (isBusy ? worker.ref() : worker.unref()),
        end: () => void worker.terminate(),
      };
    };
  }
  const { Worker } = globalThis as { Worker?: new (url: string) => WebWorker };
  if (!Worker) return undefined;
  let url: string | undefined;
  return ({ onMessage, onDeath }) => {
    url ??= URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
    const worker = new Worker(url);
    worker.onmessage = ({ data }) => onMessage(data);
    worker.onerror = (event) => {
      event.preventDefault();
      onDeath(event.message ?? "The worker could not be started.");
    };
    return {
      post: (message) => worker.postMessage(message),
      setBusy: () => {},
      end: () => worker.terminate(),
    };
  };
}
