import { join } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { read, root, stepsOf, withExamples } from "./pages.ts";

test("the programs in the examples fit the package's types", { timeout: 120_000 }, () => {
  const sources = new Map(
    withExamples.flatMap((page) =>
      stepsOf(read(page))
        .filter(({ kind }) => kind === "program")
        .map(({ code }, index) => [join(root, `${page}.${index}.ts`), code]),
    ),
  );
  const options = { strict: true, skipLibCheck: true, module: ts.ModuleKind.NodeNext, types: ["node"] };
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => sources.get(path) ?? ts.sys.readFile(path);
  const program = ts.createProgram([...sources.keys()], options, host);
  expect(ts.formatDiagnostics(ts.getPreEmitDiagnostics(program), host)).toBe("");
});
