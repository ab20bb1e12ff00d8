// A handler for any platform that has fetch's Request. It keeps nothing: the kernel travels with the client, sealed.
import { openKernel } from "@anyrt/kernel";

const toText = (bytes) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
const toBytes = (text) => Uint8Array.from(atob(text), (char) => char.charCodeAt(0));

/** Takes `{ code, state? }`, or `{ state, id, approved }`. The sender approves, so check who that is. */
export async function handle(request, { KERNEL_KEY: key, SHOP_URL }) {
  const refund = {
    description: "Refund an order.",
    needsApproval: true,
    // A client can send one state twice. The key is then the same, and the shop drops the second request.
    async execute(input, { idempotencyKey }) {
      const headers = { "Idempotency-Key": idempotencyKey };
      return (await fetch(SHOP_URL, { method: "POST", headers, body: JSON.stringify(input) })).json();
    },
  };
  const { code, state, id, approved } = await request.json();
  const kernel = await openKernel({ tools: { refund }, key, state: state && toBytes(state) });
  try {
    const result = await (id ? kernel.resolve(id, { approved }) : kernel.runCell(code));
    return Response.json({ result, state: toText(await kernel.save()) });
  } finally {
    await kernel.close();
  }
}
