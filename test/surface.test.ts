// What a release offers stays in every later one. A line may be added to these snapshots, and never removed.
// The pages of docs/reference keep the same rule for commands, routes, settings and shipped programs.
import { fileURLToPath } from "node:url";
import ts from "typescript";
import { expect, test } from "vitest";
import manifest from "../package.json" with { type: "json" };
import { open } from "./support/open.ts";

const root = fileURLToPath(new URL("..", import.meta.url));
const snapshot = (name: string, lines: string[]) =>
  expect(`${[...new Set(lines)].sort().join("\n")}\n`).toMatchFileSnapshot(`surface/${name}.txt`);

test("the library's exports, with their members", async () => {
  const entries = Object.entries(manifest.exports).flatMap(([path, target]) =>
    typeof target === "object" && "default" in target
      ? [[`anyrt${path.slice(1)}`, root + target.types.slice(2)]]
      : [],
  );
  const program = ts.createProgram(
    entries.map(([, file]) => file!),
    // Without stable ordering, the order of members depends on which types the checker met first.
    { strict: true, module: ts.ModuleKind.NodeNext, stableTypeOrdering: true },
  );
  const checker = program.getTypeChecker();
  const lines: string[] = [];
  for (const [entry, file] of entries) {
    for (const exported of checker.getExportsOfModule(
      checker.getSymbolAtLocation(program.getSourceFile(file!)!)!,
    )) {
      const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
      const show = (member: ts.Symbol) =>
        checker.typeToString(checker.getTypeOfSymbol(member), undefined, ts.TypeFormatFlags.NoTruncation);
      lines.push(
        `${entry} ${exported.name}${symbol.flags & ts.SymbolFlags.Function ? `: ${show(symbol)}` : ""}`,
      );
      const type = checker.getDeclaredTypeOfSymbol(symbol);
      for (const member of (type.isUnion() ? type.types : [type]).flatMap((variant) =>
        variant.getProperties(),
      )) {
        if (
          member.declarations?.some((node) =>
            node.getSourceFile().fileName.includes("node_modules/typescript"),
          )
        )
          continue;
        const optional = member.flags & ts.SymbolFlags.Optional ? "?" : "";
        lines.push(
          `${entry} ${exported.name}.${member.name}${optional}${member.flags & ts.SymbolFlags.Method ? `: ${show(member)}` : ""}`,
        );
      }
    }
  }
  await snapshot("library", lines);
});

test("guest globals", async () => {
  const { value } = await open();
  await snapshot("globals", await value("Object.getOwnPropertyNames(globalThis)"));
});
