import { describe, expect, test } from "vitest";
import { z } from "zod";
import { okValue, open } from "../support/open.ts";
import { likeNode } from "./like-node.ts";

describe("Buffer", () => {
  const ENCODINGS = '["utf8", "UTF-8", "base64", "base64url", "hex", "latin1", "binary", "ascii", "utf16le"]';
  likeNode("is Node's", [
    `${ENCODINGS}.map((name) => Buffer.from("\\ufeffé😀\\0?>~ and a longer text").toString(name))`,
    `${ENCODINGS}.map((name) => [[...Buffer.from("c3a9fbff", name)], Buffer.byteLength("c3a9fbff", name), Buffer.isEncoding(name)])`,
    `${ENCODINGS}.map((name) => Buffer.from("", name).toString(name))`,
    '["-_8", "+/8=", "w6k=\\n", "w 6\\nk", "w6k=w6k=", "w"].map((text) => Buffer.from(text, "base64").toString("hex"))',
    '[...Buffer.from("é€", "latin1"), ...Buffer.from("\\ud800")], Buffer.from([0xc3, 0x28, 0xff]).toString()',
    'Buffer.from("abcdef").toString("utf8", 1, 3), Buffer.from("abcdef").subarray(2).toString("base64"), `${Buffer.from("a")}`',
    'Buffer.concat([Buffer.from("a"), new Uint8Array([98])]).toString(), [...Buffer.alloc(3, "-_8", "base64url")]',
    'Buffer.from([1, 2, 3, 4]).readUInt32BE(0), Buffer.from("abc").indexOf("c"), Buffer.alloc(4).write("-_8", "base64url")',
    'Buffer.isBuffer(Buffer.from("a").slice(0)), Buffer.from("a") instanceof Uint8Array, Buffer.isBuffer(new Uint8Array())',
    'thrown(() => Buffer.from(5)), thrown(() => Buffer.from("a", "rot13")), thrown(() => Buffer.from("a").toString("rot13"))',
    'await ((bytes) => { const blob = new Blob([bytes]); bytes.fill(0); return blob.text() })(Buffer.from("kept"))',
  ]);

  test("leaves a kernel as bytes", async () => {
    const size = {
      inputSchema: z.object({ data: z.instanceof(Uint8Array) }),
      execute: ({ data }: any) => data.length,
    };
    const { cell } = await open({ tools: { size } });
    const result = await cell(
      'const data = Buffer.from("xé").subarray(1); [data, await use("tools@v1").size({ data })]',
    );
    expect(okValue(result)).toEqual([[195, 169], 2]);
    expect(result.digest).toContain("Buffer(2) [195, 169]");
  });
});

describe("yaml", () => {
  test("loses no digit, and merges", async () => {
    const { value } = await open();
    const text = `725653563933458432: [725653563933458433, 0xFFFFFFFFFFFFFFFF, 01067, 12, 1e21, 2026-01-31, no]
725653563933458433: &base { a: 1 }
1.10: { <<: *base, b: 2 }`;
    expect(await value(`yaml.parse(${JSON.stringify(text)})`)).toEqual({
      "725653563933458432": [
        "725653563933458433",
        "0xFFFFFFFFFFFFFFFF",
        "01067",
        12,
        1e21,
        "2026-01-31",
        "no",
      ],
      "725653563933458433": { a: 1 },
      "1.10": { a: 1, b: 2 },
    });
    expect(await value('yaml.parseAll("a: 007\\n---\\n- 1")')).toEqual([{ a: "007" }, [1]]);
    expect(await value('yaml.parse("a: !Ref b", { unknownTags: "ignore" })')).toEqual({ a: "b" });
  });

  test("writes what every reader takes alike", async () => {
    const { value } = await open();
    const code = `const same = ["no", "12:30", "007"];
      yaml.stringify({ a: same, b: same.length, id: 2n ** 64n, day: Temporal.PlainDate.from("2026-01-31") })`;
    expect(await value(code)).toBe(
      'a:\n  - "no"\n  - "12:30"\n  - "007"\nb: 3\nid: 18446744073709551616\nday: "2026-01-31"\n',
    );
    const back =
      "yaml.parse(yaml.stringify([same, new Uint8Array([1]), Buffer.from([2])])).map((item) => item instanceof Uint8Array ? item.toBase64() : item)";
    expect(await value(back)).toEqual([["no", "12:30", "007"], "AQ==", "Ag=="]);
  });

  test("refuses what it would misread", async () => {
    const { cell } = await open();
    for (const [code, message] of [
      ['yaml.parse("a: 1\\na: 2")', /unique at line 2/],
      ['yaml.parse("a: [1")', /line 1/],
      ['yaml.parse("a: 1\\n---\\nb: 2")', /yaml\.parseAll/],
      ['yaml.parse("a: !Ref b")', /!Ref.*unknownTags/s],
      ["yaml.parse(new Blob([]))", /file\.text\(\)/],
      ['yaml.load("a: 1")', /Use yaml\.parse/],
    ] as const)
      expect.soft((await cell(code)).error?.message, code).toMatch(message);
  });
});

describe("Temporal", () => {
  test("has each run's zone and clock, and replays", async () => {
    const { cell, runtime } = await open();
    const code = `const before = Date.now(), now = Temporal.Now.zonedDateTimeISO(), date = new Date(now.epochMilliseconds);
      [now.timeZoneId, before <= +date && +date <= Date.now(), now.hour === date.getHours(), date.toTemporalInstant().equals(now.toInstant()), now]`;
    for (const timezone of ["Asia/Tokyo", "America/Los_Angeles", "UTC"]) {
      const result = await cell(code, { timezone });
      expect(okValue(result).slice(0, 4)).toEqual([timezone, true, true, true]);
      expect(await runtime.replay(result.runId)).toMatchObject({
        same: true,
        value: result.value,
        fuel: result.fuel,
      });
    }
  });

  test("knows named zones, calendars and locales", async () => {
    const { value, cell } = await open({ config: { timezone: "America/Los_Angeles" } });
    const code = `const eve = Temporal.ZonedDateTime.from("2026-03-28T09:00[Europe/Berlin]"), day = Temporal.PlainDate.from("2026-01-31");
      [eve.add({ days: 1 }), eve.add({ hours: 24 }).hour, eve.getTimeZoneTransition("next"), eve.withTimeZone("Asia/Kathmandu").offset,
        day.add({ months: 1 }), day.until("2026-03-01"), day.withCalendar("hebrew").year, structuredClone({ day }).day.day,
        day.toLocaleString("de"), new Intl.DateTimeFormat("en", { month: "long", day: "numeric" }).format(day)]`;
    expect(await value(code)).toEqual([
      "2026-03-29T09:00:00+02:00[Europe/Berlin]",
      10,
      "2026-03-29T03:00:00+02:00[Europe/Berlin]",
      "+05:45",
      "2026-02-28",
      "P29D",
      5786,
      31,
      "31.1.2026",
      "January 31",
    ]);
    expect((await cell("console.log({ day })")).output).toEqual(['{day: PlainDate "2026-01-31"}']);
    expect((await cell("day < day")).error.message).toContain("Temporal.PlainDate.compare");
    expect((await cell('eve.withTimeZone("Mars/Base")')).error.message).toContain("Mars/Base");
  });

  test("is taken where a tool or an object wants a date", async () => {
    const when = { inputSchema: z.object({ at: z.date() }), execute: ({ at }: any) => at.toISOString() };
    const { value } = await open({ tools: { when } });
    const code = `const at = Temporal.ZonedDateTime.from("2026-03-28T09:00[Europe/Berlin]"), any = use("any@v1");
      await any.create_type(space, { xKey: "sale", properties: [{ xKey: "at", kind: "date" }] });
      await any.create_object(space, { type: "sale", name: "a", properties: { at } });
      const [{ last }] = await any.aggregate(space, { type: "sale", filter: { at: { $gte: at } }, metrics: { last: { $max: "at" } } });
      [last, await use("tools@v1").when({ at }), await use("tools@v1").when({ at: at.toInstant() })]`;
    expect(await value(code)).toEqual(Array(3).fill("2026-03-28T08:00:00.000Z"));
  });
});

test("a program has these globals, with their types", async () => {
  const { deploy, value } = await open();
  const source = `/** Reads. */
    export function read(): (string | number | undefined)[] {
      const doc = new DOMParser().parseFromString("<table><td>a: 1", "text/html");
      const text = doc.querySelector("table")?.rows[0]?.cells[0]?.textContent ?? "";
      const bytes: Uint8Array = Buffer.from(text);
      return [yaml.parse(text).a, Buffer.from(bytes).readUInt8(0), new Date(0).toTemporalInstant().toString(), Temporal.Duration.from("P2D").days];
    }`;
  await deploy({ "programs/reader@v1.ts": source });
  expect(await value('use("reader@v1").read()')).toEqual([1, 97, "1970-01-01T00:00:00Z", 2]);
});
