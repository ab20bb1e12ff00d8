import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { pages, read, root } from "./pages.ts";

const filesUnder = (folder: string, ending: string) =>
  readdirSync(join(root, folder), { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(ending) && !name.includes("node_modules"))
    .map((name) => `${folder}/${name}`);

function anchorsOf(file: string): string[] {
  const headings = readFileSync(file, "utf8").match(/(?<=^#+ ).*/gm) ?? [];
  return headings.map((text) =>
    text
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

test("the README lists every page", () => {
  expect(pages.filter((page) => !read("README.md").includes(`(${page})`))).toEqual([]);
});

const linking = ["README.md", "CHANGELOG.md", ...pages, ...filesUnder("examples", ".md")];

test.each(linking)("the links of %s lead somewhere", (page) => {
  const prose = read(page).replace(/```.*?```|`[^`\n]*`/gs, "");
  const links = Array.from(prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g));
  const broken = links.filter(([, path, anchor]) => {
    const target = path ? join(root, dirname(page), path) : join(root, page);
    return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test("the pages that messages and comments name exist", () => {
  const sources = [...filesUnder("src", ".ts"), ...filesUnder("bench", ".ts")];
  const named = sources.flatMap((file) => read(file).match(/\bdocs\/[\w/-]+\.md/g) ?? []);
  expect(named.filter((page) => !pages.includes(page))).toEqual([]);
});
