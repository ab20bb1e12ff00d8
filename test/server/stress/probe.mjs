// Loaded into the server's process. At SIGUSR2 it collects garbage, and prints what memory is left in use, and the most that was.
import { isMainThread } from "node:worker_threads";

if (isMainThread) {
  process.on("SIGUSR2", () => {
    globalThis.gc();
    globalThis.gc();
    console.log(JSON.stringify({ ...process.memoryUsage(), peakRss: process.resourceUsage().maxRSS * 1024 }));
  });
}
