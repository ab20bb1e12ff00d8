import { expect, it } from "vitest";
import { cli } from "../support/cli.ts";

it.each([
  ["a line at a time", "const a: Array<number> = [2]\n\na[0]++\na[0]!\n", [undefined, 2, 3]],
  ["until brackets close", "{\n  a: ')', // (\n  b: /[(]/.source,\n}\n", [{ a: ")", b: "[(]" }]],
  ["until a template or a comment closes", "`a\nb` /* c\n*/\n", ["a\nb"]],
  ["past an operator", "const n =\n1 +\n2\nn\n", [undefined, 3]],
  ["on after an error", "'open\n)\n4\n", ["syntax_error", "syntax_error", 4]],
  ["text that is too ambiguous to parse", `${"<A>(".repeat(40)}0${")".repeat(40)}\n`, ["syntax_error"]],
])("reads %s", async (_title, typed, expected) => {
  const { stdout } = await cli(["cell", "--json"], { home: ":memory:", input: typed, isTyped: true });
  const results = stdout.split(/^(?=\{)/m).map((json) => JSON.parse(json));
  expect(results.map(({ error, value }) => error?.code ?? value)).toEqual(expected);
});
