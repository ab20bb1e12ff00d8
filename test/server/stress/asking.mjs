// A thread that makes a request at a steady rate, whether or not the last one has been answered, so that a stall
// counts for as long as it lasts. At a message it stops, and gives the times.
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { parentPort, workerData } from "node:worker_threads";

const { url, intervalMs, token, bodies = [] } = workerData;
const options = token ? { method: "POST", headers: { authorization: `Bearer ${token}` } } : {};
const replies = [];

const timer = setInterval(() => {
  const start = performance.now();
  const body = JSON.stringify(bodies[replies.length % bodies.length]);
  const reply = new Promise((resolve, reject) => {
    const answered = async (response) =>
      resolve((await json(response)).status === "ok" ? performance.now() - start : Infinity);
    request(url, options, answered).on("error", reject).end(body);
  });
  replies.push(reply);
}, intervalMs);

parentPort.once("message", async () => {
  clearInterval(timer);
  parentPort.postMessage(await Promise.all(replies));
});
