// Large content is handled in pieces. The results must be those of handling it whole.

import { randomBytes } from "node:crypto";
import { sql } from "kysely";
import { expect, test } from "vitest";
import { Scrubber } from "../../src/base/scrubber.ts";
import { scrubBytes, scrubText } from "../../src/store/scrubbing.ts";
import { storedBytes } from "../../src/store/stored-bytes.ts";
import { PIECE_BYTES } from "../../src/work/bytes.ts";
import { open } from "../support/open.ts";

test("a secret is found wherever the pieces meet", async () => {
  const { work } = (await open()).system.store;
  const value = "sk/live+5521 é";
  const scrubber = new Scrubber([{ name: "k", value }]);
  const spelt = encodeURIComponent(value);
  for (let shift = -1; shift <= spelt.length + 1; shift++) {
    const around = (mark: string) =>
      `${".".repeat(PIECE_BYTES - shift)}${mark}${mark}${".".repeat(PIECE_BYTES)}${mark}`;
    const bytes = await scrubBytes(scrubber, Buffer.from(around(spelt)), work);
    expect(Buffer.from(bytes).toString() === around("[secret:k]")).toBe(true);
    expect((await scrubText(scrubber, around(spelt), work)) === around("[secret:k]")).toBe(true);
  }
});

test("a text is read whole across pieces and ranges, also twice at once, and a late fault is found", async () => {
  const { value } = await open({ config: { limits: { valueBytes: 2_000_000 } } });
  const code = `
    const [text, unit] = ["€😀\\n".repeat(150_000), 8];
    const stored = async (...parts) => {
      const [c, file] = [use("any@v1"), new File(parts, "a.txt")];
      const { id } = await c.create_object(space, { name: "A" });
      await c.attach_file(space, id, file);
      return c.file_content(space, id);
    };
    const file = await stored(text);
    const both = await Promise.all([file.text(), file.text()]);
    const slice = await file.slice(1, 100_000 * unit + 1).text();
    const broken = await (await stored(text, new Uint8Array([0xe2]))).text().catch(({ code }) => code);
    [both.map((read) => read === text), slice === "\\ufffd\\ufffd" + text.slice(1, 400_000) + "\\ufffd", broken]`;
  expect(await value(code)).toEqual([[true, true], true, "invalid_encoding"]);
});

test("storage is measured across pages, with each row and each blob once", async () => {
  const { system } = await open();
  const { store, files } = system;
  const measure = () => storedBytes(store, { kind: "space", name: "home" });
  const blobBytes = async () =>
    Number(
      (await sql<{ n: number }>`select sum(octet_length(data)) as n from blobs`.execute(store.db)).rows[0]?.n,
    );
  const [before, blobsBefore] = [await measure(), await blobBytes()];

  // By chat: more than two pages, exactly one, none, and then more chats than a page has.
  const counts = [1200, 500, 0, ...Array(600).fill(2)];
  await store.write(async (tx) => {
    for (const [n, count] of counts.entries()) {
      const chat_id = `chat_${n}`;
      const chat = { id: chat_id, space: "home", name: chat_id, created_at: 0, updated_at: 0 };
      await tx.insertInto("chats").values(chat).execute();
      const message = { chat_id, run_id: "r", body: "é.", end_chars: 0, created_at: 0 };
      const messages = Array.from({ length: count }, (_, seq) => ({ ...message, seq }));
      if (count > 0) await tx.insertInto("messages").values(messages).execute();
    }
  });
  const shared = randomBytes(256 * 1024);
  for (const end of ["a", "b"])
    await files.put("home", Buffer.concat([shared, Buffer.from(end)]), { name: "f", type: "" });
  expect((await measure()) - before).toBe(2900 * 3 + (await blobBytes()) - blobsBefore);
});
