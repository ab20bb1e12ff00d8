// The docstrings are the model's prompt, and are shown as they are.

import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { SHIPPED_OVERLAY } from "../../src/catalog/entries.ts";
import { compileSource } from "../../src/catalog/source.ts";
import { firstLineOf } from "../../src/language/listing.ts";
import { compileProgram } from "../../src/language/program/compile.ts";
import type { MethodFacts, ProgramFacts } from "../../src/language/program/facts.ts";
import { blocks, code, codeBlock, linkTo, table } from "./markdown.ts";

interface Program {
  name: string;
  overlay: string;
  facts: ProgramFacts;
}

export async function programsPage(root: string): Promise<string> {
  const programs = await programsIn(root, SHIPPED_OVERLAY);
  for (const overlay of await readdir(join(root, "overlays")))
    programs.push(...(await programsIn(join(root, "overlays", overlay), overlay)));
  return blocks(
    "# Shipped programs",
    'A cell loads a program with `use("any@v1")`, and `help("any@v1")` gives it the text below. Every home has the\n' +
      "overlay `agent`; any other must be deployed first. The system prompt lists the programs that are tools.\n" +
      "A `getter` only reads, a `mutator` writes, and a `setup` method returns an object with methods of its own.",
    table(
      ["program", "overlay", "tool", "does"],
      programs.map(({ name, overlay, facts }) => [
        linkTo(name),
        overlay,
        facts.isTool ? "yes" : "",
        firstLineOf(facts.doc),
      ]),
    ),
    ...programs.map(sectionOf),
  );
}

async function programsIn(folder: string, overlay: string): Promise<Program[]> {
  const { entries } = await compileSource(folder, compileProgram, { readme: false });
  return entries
    .flatMap(({ type, name, value }) => (type === "program" ? [{ name, overlay, facts: value.facts }] : []))
    .sort((a, b) => a.name.localeCompare(b.name, "en"));
}

function sectionOf({ name, facts }: Program): string {
  const owner = name.replace(/@.*/, "");
  const methods = listed(facts.methods, owner);
  const types = [...new Set(methods.flatMap(([, method]) => method.types))];
  return blocks(
    `## ${code(name)}`,
    facts.doc,
    ...methods.map(([path, method]) => methodOf(path, method)),
    types.length > 0 ? blocks(`### Types of ${owner}`, codeBlock("ts", types.join("\n\n"))) : "",
  );
}

/** With the methods of the objects that they return, each under the path that calls it. */
function listed(methods: MethodFacts[], owner: string): [string, MethodFacts][] {
  return methods
    .filter((method) => method.listed)
    .flatMap((method): [string, MethodFacts][] => [
      [`${owner}.${method.name}`, method],
      ...listed(method.members ?? [], `${owner}.${method.name}()`),
    ]);
}

function methodOf(path: string, method: MethodFacts): string {
  const name = method.isClass ? `new ${method.name}` : method.name;
  const calls = (method.detailedSignatures ?? method.signatures).map((signature) => name + signature);
  return blocks(
    `### ${code(path)}${method.kind ? ` (${method.kind})` : ""}`,
    codeBlock("ts", calls.join("\n")),
    method.doc,
  );
}
