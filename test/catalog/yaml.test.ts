import { expect, test } from "vitest";
import { z } from "zod";
import { parseYaml } from "../../src/base/yaml.ts";
import { openRuntime } from "../../src/index.ts";
import { tempFolder } from "../support/folders.ts";
import { open } from "../support/open.ts";

const schema = z.strictObject({ limits: z.strictObject({ fuel: z.number() }).optional() });
const parse = (text: string, encoding: BufferEncoding = "utf8") =>
  parseYaml("a.yaml", Buffer.from(text, encoding), schema);

test("a byte order mark, any line ends and an empty file are read", () => {
  expect(parse("\uFEFFlimits:\r\n  fuel: 5\r\n")).toMatchObject({ data: { limits: { fuel: 5 } } });
  expect(parse("# old Mac\rlimits:\r  fuel: 5\r")).toMatchObject({ data: { limits: { fuel: 5 } } });
  expect(parse("# nothing yet\n")).toMatchObject({ data: {} });
});

test.each([
  ["limits:\n  fuel: lots\n", 2, "limits.fuel"],
  ["# top\n\nlimit: {}\n", 3, '"limit"'],
  ["\nlimits: {}\n", 2, "limits.fuel"],
  ["```yaml\nlimits:\n  fuel: 1\n```\n", 1, "Markdown fence"],
  ["# top\nworkers:\u00a02\nlimits: {}\n", 2, "no-break space"],
  ["limits:\n  fuel:5\n", 1, "space after the colon"],
  ["limits:\n  fuel: 2_000\n", 2, '"2_000" in digits'],
  ["limits:\n  fuel:\n", 2, "has no value"],
  ["limits: { fuel: 1 }\n---\nlimits: { fuel: 2 }\n", 2, "second document"],
  ["limits:\n\tfuel: 1\n", 2, "Tabs"],
  ["limits: { fuel: 1 }\nlimits: { fuel: 2 }\n", 2, "unique"],
])("%j has a fault on line %i", (text, line, message) => {
  expect(parse(text)).toEqual({
    faults: [{ file: "a.yaml", line, message: expect.stringContaining(message) }],
  });
});

test("another encoding is named as the cause", () => {
  expect(parse("\uFEFFlimits: {}", "utf16le")).toMatchObject({
    faults: [{ message: expect.stringContaining("Save it as UTF-8") }],
  });
});

test.each(["anyrt.yml", "anyrt.yaml.txt"])("settings in %s are not passed over", async (name) => {
  const home = tempFolder({ [name]: "approveWrites: true\n" });
  await expect(openRuntime({ home, env: {} })).rejects.toThrow(`${name} is not read. Rename it`);
});

test("a comment in the settings needs no space after its #", async () => {
  const home = tempFolder({
    "anyrt.yaml": "timezone: Japan #home\nshell:\n  env:\n    FLAGS: -O2 -g #debug\n",
  });
  const { system } = await open({ home });
  expect(system.config).toMatchObject({ timezone: "Japan", shell: { env: { FLAGS: "-O2 -g" } } });
});
