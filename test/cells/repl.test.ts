import { PassThrough } from "node:stream";
import { expect, it, onTestFinished, vi } from "vitest";
import { repl } from "../../src/cli/terminal/repl.ts";
import { freshKernels } from "./fresh-kernels.ts";

const { runtime } = await freshKernels();

it.each([
  ["a line at a time", "const a: Array<number> = [2]\n\na[0]++\na[0]!\n", [undefined, 2, 3]],
  ["until brackets close", "{\n  a: ')', // (\n  b: /[(]/.source,\n}\n", [{ a: ")", b: "[(]" }]],
  ["until a template or a comment closes", "`a\nb` /* c\n*/\n", ["a\nb"]],
  ["past an operator", "const n =\n1 +\n2\nn\n", [undefined, 3]],
  ["on after an error", "'open\n)\n4\n", ["syntax_error", "syntax_error", 4]],
  ["text that is too ambiguous to parse", `${"<A>(".repeat(40)}0${")".repeat(40)}\n`, ["syntax_error"]],
])("reads %s", async (_title, typed, expected) => {
  onTestFinished(() => void vi.restoreAllMocks());
  vi.spyOn(process, "stdin", "get").mockReturnValue(new PassThrough().end(typed) as never);
  for (const stream of [process.stdout, process.stderr]) vi.spyOn(stream, "write").mockReturnValue(true);
  const kernel = await runtime.kernel();
  const runCell = vi.spyOn(kernel, "runCell");
  const invocation = { system: { home: ":memory:" }, signal: new AbortController().signal };
  await repl(invocation as never, runtime, kernel, {});
  expect(runCell.mock.settledResults.map(({ value }) => value.error?.code ?? value.value)).toEqual(expected);
});
