// With ANYRT_STRESS, as in `npm run stress`, the tests here have their full size, and judge time and memory too.

import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { onTestFinished } from "vitest";
import { connect } from "../../../src/client/index.ts";
import { tempFolder } from "../../support/folders.ts";
import { OWNER, startServe } from "../served.ts";

export const IS_FULL = process.env.ANYRT_STRESS !== undefined;
export const options = { timeout: IS_FULL ? 3_600_000 : 240_000 };

export async function serverWith(config: object) {
  const home = tempFolder({
    "anyrt.yaml": JSON.stringify({ ...config, server: { requestsPerMinute: 1e6 } }),
  });
  const NODE_OPTIONS = `--expose-gc --import ${new URL("probe.mjs", import.meta.url)}`;
  const server = await startServe(home, { ANYRT_TOKEN: OWNER, NODE_OPTIONS });
  async function memory(): Promise<{ heapUsed: number; rss: number; peakRss: number }> {
    server.child.kill("SIGUSR2");
    return JSON.parse((await once(server.lines, "line"))[0]);
  }
  return { ...server, memory, client: connect({ url: server.url, token: OWNER }) };
}

/** Returns the function that stops it, and gives the times in milliseconds. */
export function keepAsking(workerData: {
  url: string;
  intervalMs: number;
  token?: string;
  bodies?: object[];
}) {
  const worker = new Worker(new URL("asking.mjs", import.meta.url), { workerData });
  onTestFinished(async () => void (await worker.terminate()));
  return async () => {
    worker.postMessage("stop");
    const times = ((await once(worker, "message"))[0] as number[]).sort((a, b) => a - b);
    await worker.terminate();
    const at = (share: number) => Number(times[Math.ceil(share * times.length) - 1]?.toFixed(1) ?? 0);
    return { count: times.length, p50: at(0.5), p99: at(0.99), most: at(1) };
  };
}
