import { CONTENT_PRICES } from "../../work/prices.ts";
import { defineTask, type Task } from "../../work/task.ts";
import type { Work } from "../../work/work.ts";
import type { HeaderList } from "./exchange.ts";

const MAX_QUICK_CHARS = 20_000;

interface Webhook {
  id: string;
  time: Date;
  body: string;
  /** With none, it is not signed. */
  key?: string;
}

/** The library hashes in plain JavaScript. */
export const signWebhook: Task<Required<Webhook>, string> = defineTask({
  file: "effects/http/webhook",
  name: "signWebhook",
  isQuick: ({ body }) => body.length <= MAX_QUICK_CHARS,
  async run({ id, time, body, key }, meter) {
    meter.charge(body.length * CONTENT_PRICES.signedCharacter);
    const { Webhook } = await import("standardwebhooks");
    const signer = key.startsWith("whsec_")
      ? new Webhook(key)
      : new Webhook(Buffer.from(key), { format: "raw" });
    return signer.sign(id, time, body);
  },
});

/** The headers of a JSON webhook, as the Standard Webhooks specification has them. */
export async function webhookHeaders({ id, time, body, key }: Webhook, work: Work): Promise<HeaderList> {
  const headers: HeaderList = [
    ["content-type", "application/json"],
    ["webhook-id", id],
    ["webhook-timestamp", String(Math.floor(time.getTime() / 1000))],
  ];
  if (key === undefined) return headers;
  return [...headers, ["webhook-signature", await work.run(signWebhook, { id, time, body, key })]];
}
