import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { spawnedCli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue, open } from "../support/open.ts";

/** Half hours, a change of half an hour, changes at midnight, a day that was skipped, and offsets with seconds. */
const ZONES = [
  "UTC",
  "America/Los_Angeles",
  "Europe/Berlin",
  "Asia/Kolkata",
  "Australia/Lord_Howe",
  "America/Sao_Paulo",
  "America/St_Johns",
  "Pacific/Apia",
  "Africa/Monrovia",
  "Africa/Casablanca",
];

/** Runs in Node and in a kernel, so it uses nothing around it. */
const READINGS = `(samples) => {
  const fields = (d) => [d.getTime(), d.getFullYear(), d.getMonth(), d.getDate(), d.getDay(), d.getHours(),
    d.getMinutes(), d.getSeconds(), d.getMilliseconds(), d.getYear(), d.getTimezoneOffset(),
    String(d).replace(/ \\(.*/, ""), d.toDateString()].join();
  const around = [];
  for (const year of [1883, 1972, 2011, 2018, 2026]) {
    for (let time = Date.UTC(year, 0); time < Date.UTC(year + 1, 0); time += 864e5) {
      if (new Date(time).getTimezoneOffset() === new Date(time + 864e5).getTimezoneOffset()) continue;
      for (let at = time - 864e5; at < time + 2 * 864e5; at += 18e5) around.push(at, at - 1);
    }
  }
  return [...around, ...samples].map((time) => {
    const utc = new Date(time), text = utc.toISOString().slice(0, -1);
    const wall = [utc.getUTCFullYear(), utc.getUTCMonth(), utc.getUTCDate(), utc.getUTCHours(), utc.getUTCMinutes()];
    const set = (method, ...values) => new Date(time)[method](...values);
    return [fields(utc), +new Date(...wall), +new Date(text), Date.parse(text), Date.parse(text + "+02:00"),
      set("setHours", 2, 30), set("setDate", 1), set("setMonth", 6), set("setFullYear", 2024), set("setMinutes", 90),
      set("setSeconds", 1), set("setMilliseconds", 0)].join(" ");
  });
}`;

function inNode(timezone: string, code: string) {
  const options = { env: { TZ: timezone, LANG: "en_US.UTF-8" }, input: code, maxBuffer: 1e8 };
  const script = 'JSON.stringify(eval(fs.readFileSync(0, "utf8")))';
  return JSON.parse(execFileSync(process.execPath, ["-p", script], options).toString());
}

test.each(ZONES)("Date is Node's in %s, around every change of the clocks too", async (timezone) => {
  const times = fc.oneof(fc.integer({ min: -4e12, max: 5e12 }), fc.integer({ min: -8e15, max: 8e15 }));
  const code = `(${READINGS})(${JSON.stringify(fc.sample(times, { numRuns: 60, seed: 13 }))})`;
  const { value } = await open({ config: { timezone } });
  const [actual, expected] = [await value(code), inNode(timezone, code)];
  expect(actual.length).toBe(expected.length);
  for (const [index, line] of expected.entries()) expect(actual[index]).toBe(line);
});

test.each(["UTC", "America/Los_Angeles", "Asia/Kolkata"])(
  "text and Intl are Node's in %s",
  async (timezone) => {
    const code = `const d = new Date("2026-06-05T04:10:00Z"), bad = new Date(NaN);
    class Later extends Date {}
    [String(d), d.toTimeString(), String(new Date(2026, 0)), String(new Date(1965, 0)), String(new Date(-1, 0)),
      d.toLocaleString(), d.toLocaleTimeString("de"),
      d.toLocaleDateString("en", { timeZone: "Asia/Tokyo" }), d.toLocaleString("en", { timeZone: undefined }),
      Intl.DateTimeFormat().resolvedOptions().timeZone, new Intl.DateTimeFormat("en", { timeStyle: "full" }).format(d),
      Array.from({ length: 30 }, (_, day) => new Date(2026, 2, day, 2).toLocaleString()),
      ["2026-07-01", "2026-07-01 09:00", "2026/07/01", "July 1, 2026 9:00 PM", "1 Jul 2026 09:00 GMT", "7/1/2026",
        String(d), d.toUTCString(), "soon"].map(Date.parse),
      new Date(d), new Date(99, 0), new Date(2026, NaN), new Date(0).setYear(99), new Date(NaN).setFullYear(2026),
      new Date(NaN).setHours(1), new Date(0).setHours(), bad.getHours(), bad.getTimezoneOffset(), String(bad),
      [8.64e15, -8.64e15].map((end) => [new Date(end).toDateString(), new Date(end).getHours()]),
      new Later(2026, 0) instanceof Later, +new Later(1880, 0), d.constructor === Date, d instanceof Date,
      Date.length, Date.name, d.setHours.length, d.getDay.name, Object.keys(Date.prototype), typeof Date()]`;
    expect(await (await open({ config: { timezone } })).value(code)).toEqual(inNode(timezone, code));
  },
);

test("each run of a kernel has its own zone, and replays in a home of another", async () => {
  const { runtime, cell } = await open({ config: { timezone: "Europe/Berlin" } });
  const code =
    "[new Date(0).getHours(), new Date(0).toLocaleTimeString('de'), Intl.DateTimeFormat('de').format(0)]";
  expect(okValue(await cell(code))).toEqual([1, "01:00:00", "1.1.1970"]);
  const west = await cell(code, { timezone: "America/Los_Angeles" });
  expect(west.value).toEqual([16, "16:00:00", "31.12.1969"]);
  expect((await runtime.trace(west.runId)).timezone).toBe("America/Los_Angeles");
  const elsewhere = await open({ config: { timezone: "Asia/Tokyo" } });
  const exported = await runtime.exportRun(west.runId);
  expect(await elsewhere.runtime.replay({ exported })).toMatchObject({ same: true, fuel: west.fuel });
});

test("a formatter that a program or a cell has kept follows the run's zone, unless it names one", async () => {
  const { cell, value, deploy } = await open({ config: { timezone: "America/Los_Angeles" } });
  await deploy({
    "programs/day@v1.ts": `/** Days. */
      const DAYS = new Intl.DateTimeFormat("en-CA");
      export const of = (time: number): string => DAYS.format(time);`,
  });
  await value(`const kept = new Intl.DateTimeFormat("de"), { format } = kept;
    const named = new Intl.DateTimeFormat("de", { timeZone: "America/Los_Angeles" })`);
  const code = '[use("day@v1").of(0), format(0), kept.resolvedOptions().timeZone, named.format(0)]';
  expect(await value(code)).toEqual(["1969-12-31", "31.12.1969", "America/Los_Angeles", "31.12.1969"]);
  const east = await cell(code, { timezone: "Asia/Tokyo" });
  expect(okValue(east)).toEqual(["1970-01-01", "1.1.1970", "Asia/Tokyo", "31.12.1969"]);
});

test.each([
  ["the machine's", {}, "Asia/Tokyo", "9"],
  ["that of anyrt.yaml", { "anyrt.yaml": "timezone: Europe/Berlin" }, "Asia/Tokyo", "1"],
  ["UTC where the machine's has no name", {}, "Nowhere/Land", "0"],
])("the zone is %s", async (_, files, TZ, hour) => {
  const { stdout } = await spawnedCli(["cell", "-e", "new Date(0).getHours()"], {
    home: tempFolder(files),
    env: { TZ },
  });
  expect(stdout.trim()).toBe(hour);
});

test("a cell that reads no local time asks for no rules", async () => {
  const { runtime, cell } = await open({ config: { timezone: "Europe/Berlin" } });
  const { runId } = await cell('[new Date().toISOString(), new Date("2026-01-01T00:00Z"), Date.now()]');
  expect((await runtime.trace(runId)).entries).toEqual([]);
});
