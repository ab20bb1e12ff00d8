import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { openTestKit } from "../../src/adapters/testing.ts";
import { writeProgram } from "../../src/catalog/authoring/pull.ts";
import { ENTRY_SHAPES, revisionShape } from "../../src/sync/entry-shapes.ts";
import { OWNER, served } from "../server/served.ts";
import { cli } from "../support/cli.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";
import { open } from "../support/open.ts";
import { answering, GETTER, TOOL } from "./sources.ts";

const MONEY = `import rates from "./data/rates.json";
import sign from "./data/sign.txt";
let calls = 0;
export const count = () => ++calls;
export const price = (units: number) => sign + units * rates.tea;
export function fail(): never { throw new Error("no price"); }
`;

function priced(lib: string) {
  return `${TOOL}import { price } from "${lib}/money.ts";
import type { Order } from "${lib}/order";
export { count as _count, fail as _fail } from "${lib}/money.js";
${GETTER}export const quote = (order: Order) => price(order.units);
`;
}

const SHOP = {
  "lib/money.ts": MONEY,
  "lib/order.ts": "/** What is bought. */\nexport interface Order { units: number }\n",
  "lib/data/rates.json": '{ "tea": 3 }',
  "lib/data/sign.txt": "$",
  "lib/unused.ts": 'import "node:fs"; const = ;',
  "programs/a@v1.ts": priced("../lib"),
  "programs/b@v1/program.ts": priced("../../lib"),
  "programs/b@v1/lib/money.ts": "export const own = true;",
  "programs/c@v1.ts": `${answering("1")}// import "../lib/unused.ts";\n`,
};
const QUOTES = '["a@v1", "b@v1"].map((spec) => use(spec).quote({ units: 2 }))';

test("programs get their own copies of what they reach in lib/", async () => {
  const { runtime, deploy, value, cell } = await open();
  await deploy(SHOP, "shop");
  expect(await value(QUOTES)).toEqual(["$6", "$6"]);
  expect(await value('["a@v1", "a@v1", "b@v1"].map((spec) => use(spec)._count())')).toEqual([1, 2, 1]);
  expect(await value('help("b@v1.quote")')).toMatch(/What is bought.*interface Order/s);
  for (const spec of ["a@v1", "b@v1"]) {
    expect((await cell(`use("${spec}")._fail()`)).digest).toContain("(lib/money.ts:6:");
  }
  expect(Object.keys((await runtime.programs.get("a@v1")).files)).toEqual(
    ["data/rates.json", "data/sign.txt", "money.ts", "order.ts"].map((path) => `../lib/${path}`),
  );
  expect((await runtime.programs.get("c@v1")).files).toEqual({});

  const changed = { ...SHOP, "lib/data/rates.json": '{ "tea": 4 }', "lib/unused.ts": "" };
  expect(await deploy(changed, "shop")).toMatchObject({ updated: ["a@v1", "b@v1"], unchanged: ["c@v1"] });
  expect(await value(QUOTES)).toEqual(["$8", "$8"]);
  expect((await runtime.programs.diff("a@v1")).diff).toMatch(/lib\/data\/rates\.json.*\+\{ "tea": 4/s);
});

test("lib/ has packages, an index, methods and the types of JavaScript", async () => {
  const { deploy, value } = await open();
  await deploy({
    "node_modules/twice/index.js": "export default (n) => n * 2;",
    "lib/index.js": `import twice from "twice";\n${GETTER}export const double = (n) => twice(n);`,
    "lib/shapes.d.ts": "export interface Box { side: number }",
    "lib/host.ts": 'import { statSync } from "node:fs";\nexport type Size = number;',
    "programs/j@v1.js": `${TOOL}export * from "../lib";
/** @import { Size } from "../lib/host.ts" */
/**
 * @param {import("../lib/shapes").Box} box
 * @returns {Size}
 * @span getter
 */
export function side(box) { return box.side; }`,
  });
  expect(await value('use("j@v1").double(4)')).toBe(8);
  expect(await value('help("j@v1.side")')).toMatch(/interface Box.*type Size/s);
});

test("a fault in lib/ is reported once, at its line", async () => {
  const { deploy } = await open();
  for (const [line, message] of [
    ["const = 1;", "Syntax error"],
    ["console.log(/(/);", "Syntax error"],
    ['import "node:fs";', "Node built-in"],
    ['import "absent";', 'Cannot find the package "absent"'],
    ['import "./gone.ts";', "There is no lib/gone.ts."],
    ['import "./a.test.ts";', "no tests"],
    ['import { none } from "./data/rates.json"; none();', 'in "lib/data/rates.json"'],
    ['import "../programs/c@v1.ts";', "outside the program's folder and the overlay's lib/"],
    ['import "../../lib/order.ts";', 'Put the file in lib/ and import "./order.ts"'],
  ] as const) {
    await expect(
      deploy({ ...SHOP, "lib/a.test.ts": "", "lib/money.ts": MONEY + line }),
    ).rejects.toMatchObject({
      faults: [{ file: "lib/money.ts", line: 7, message: expect.stringContaining(message) }],
    });
  }
  await expect(deploy({ ...SHOP, "lib/data/sign.txt": "x".repeat(2 ** 20 + 1) })).rejects.toMatchObject({
    faults: [{ file: "lib/data/sign.txt" }],
  });
});

test("an import that misses lib/ is told the way there", async () => {
  const { deploy } = await open();
  for (const [file, specifier, message] of [
    ["programs/x@v1.ts", "../../lib/money.ts", 'import "../lib/money.ts"'],
    ["programs/x@v1.ts", "../library/money.ts", 'import "../lib/money.ts"'],
    ["programs/x@v1.ts", "./money.ts", 'import "../lib/money.ts"'],
    ["programs/x@v1.ts", "../lib/money.ts", "There is no lib/money.ts."],
    ["programs/x@v1/program.ts", "../lib/money.ts", 'import "../../lib/money.ts"'],
  ] as const) {
    await expect(deploy({ [file]: `${TOOL}import "${specifier}";` })).rejects.toMatchObject({
      faults: [{ file, line: 3, message: expect.stringContaining(message) }],
    });
  }
});

test("lib/ reaches a server, an eval, a replay and the test kit", async () => {
  const { client, url, runtime } = await served();
  await client.deploy({ files: SHOP, target: "shop" });
  const { value, runId } = await (await runtime.kernel()).runCell(QUOTES);
  expect(value).toEqual(["$6", "$6"]);

  const source = tempFolder({ ...SHOP, "lib/data/sign.txt": "€" });
  expect(await runtime.replay(runId, { with: source })).toMatchObject({ same: false });
  expect(await runtime.replay(runId, { with: tempFolder(SHOP) })).toMatchObject({ same: true });
  const options = { home: tempFolder(), env: { ANYRT_URL: url, ANYRT_TOKEN: OWNER } };
  expect((await cli(["deploy", "--source", source, "--target", "shop"], options)).stdout).toContain(
    "2 changed",
  );

  const files = { ...SHOP, "lib/order.ts": "const = 1;", "evals/a.yaml": "ask: Hi\nexpect: { lacks: a }" };
  await expect(client.evals.run({ files })).rejects.toThrow("lib/order.ts:1: Syntax error");

  const kit = await openTestKit({ source });
  expect(await kit.value(QUOTES).finally(kit.close)).toEqual(["€6", "€6"]);
});

test("an edit in the working space changes one program's copy, and pull writes it to lib/", async () => {
  const [home, folder] = [tempFolder(), tempFolder()];
  const { runtime, deploy, value } = await open({ home });
  await deploy(SHOP, "home");
  const edit = (edits: object[]) =>
    value(`await use("programs@v1").edit_program(space, "b@v1", ${JSON.stringify(edits)})`);
  expect(
    await edit([{ file: "../../lib/money.ts", oldText: "units: number", newText: "units: string" }]),
  ).toMatchObject({
    ok: true,
    hint: expect.stringContaining("lib/money.ts:5: "),
  });
  await edit([{ file: "lib/data/sign.txt", oldText: "$", newText: "£" }]);
  expect(await value(QUOTES)).toEqual(["$6", "£6"]);

  const pull = (spec: string) => cli(["programs", "pull", spec, folder], { home });
  expect((await pull("b@v1")).status).toBe(0);
  expect((await pull("a@v1")).stderr).toMatch(/sign\.txt has other text/);
  expect(existsSync(join(folder, "programs/a@v1.ts"))).toBe(false);
  expect(await runtime.deploy({ source: folder, target: "home" })).toMatchObject({ unchanged: ["b@v1"] });
});

test.each([
  ["a@v1.ts", "../lib/x/y.ts", true],
  ["program.ts", "../../lib/y.ts", true],
  ["a@v1.ts", "../../lib/y.ts", false],
  ["program.ts", "../lib/y.ts", false],
  ["a@v1.ts", "../lib/../../y.ts", false],
  ["a@v1.ts", "../lib/..\\y.ts", false],
  ["a@v1.ts", "../lib", false],
  ["a@v1.ts", "../package.json", false],
])("beside %s, sync and pull take %s: %s", async (entry, path, isTaken) => {
  const sources = { [path]: "", [entry]: "" };
  const script = { code: "", mentions: [], positions: { maps: [], sources: [], astral: [] } };
  const program = { sources, entry, script, facts: { doc: "", isTool: false, methods: [] } };
  expect(ENTRY_SHAPES.program.safeParse(program).success).toBe(isTaken);
  expect(revisionShape.safeParse({ number: 1, savedAt: 0, sources }).success).toBe(isTaken);
  const pulled = writeProgram("a@v1", { sources }, join(tempFolder(), "overlay"), false);
  if (isTaken) expect((await pulled)[0]).toMatch(/overlay.lib./);
  else await expect(pulled).rejects.toThrow("outside its folder");
});

test("check and the editor give each program the types of its own lib/", { timeout: 120_000 }, async () => {
  const home = tempFolder();
  const { deploy } = await open({ home });
  const giving = (name: string, unit: string) => ({
    "lib/unit.ts": `export const unit = "${unit}" as const;`,
    [`programs/${name}@v1.ts`]: '/** Unit. */\nexport { unit } from "../lib/unit.ts";',
  });
  await deploy(giving("old", "g"), "one");
  await deploy(giving("next", "kg"), "one");
  await deploy(giving("far", "m"), "two");
  const folder = tempFolder({
    ...SHOP,
    ...giving("near", "s"),
    "tsconfig.json": '{ "include": [".anyrt/types/use.d.ts"] }',
    "programs/user@v1.ts": `/** Use. */
export const units: ["g", "kg", "m", "s"] =
  [use("one:old@v1").unit, use("one:next@v1").unit, use("two:far@v1").unit, use("near@v1").unit];
export const wrong: "s" = use("far@v1").unit;`,
  });
  writeFiles(folder, { "lib/money.ts": `${MONEY}export const cents: number = "1";` });
  const { faults } = JSON.parse((await cli(["check", folder, "--json"], { home })).stdout);
  expect(faults).toMatchObject([
    { file: "lib/money.ts", line: 7, column: 14 },
    { file: "programs/user@v1.ts", line: 4, message: expect.stringContaining('"m"') },
  ]);
  expect(readFileSync(join(folder, "lib/unit.ts"), "utf8")).toContain('"s"');

  const probe = join(folder, "probe.ts");
  writeFiles(folder, {
    "probe.ts": '[use("one:old@v1").unit, use("one:next@v1").unit, use("two:far@v1").unit]',
  });
  const options = { noLib: true, types: [], module: ts.ModuleKind.Preserve };
  const editor = ts.createProgram([probe, join(folder, ".anyrt/types/use.d.ts")], options);
  const list = (editor.getSourceFile(probe) as any).statements[0].expression;
  const checker = editor.getTypeChecker();
  const types = list.elements.map((node: ts.Node) => checker.typeToString(checker.getTypeAtLocation(node)));
  expect(types).toEqual(['"g"', '"kg"', '"m"']);
});
