import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { z } from "zod";
import { VARIABLES } from "../scripts/reference/environment.ts";
import { formatted, namesLost, PAGES, root } from "../scripts/reference/pages.ts";
import { settingsPage } from "../scripts/reference/settings.ts";
import { open } from "./support/open.ts";

const read = (path: string) => readFileSync(join(root, path), "utf8");

test.each(Object.entries(PAGES))("%s is current", async (path, write) => {
  const page = formatted(path, await write());
  expect(namesLost(read(path), page), "A released name is never removed").toEqual([]);
  expect(read(path), `${path} is stale. Run: npm run reference`).toBe(page);
});

test.each([
  ["commands", /^## `anyrt gc`\n[^#]*/m, ["anyrt gc", "anyrt gc --days <n>"]],
  ["commands", /^\| `--chat <name>`.*\n/m, ["anyrt ask --chat <name>"]],
  ["programs", /^### `any.batch`.*\n/m, ["any.batch"]],
  ["routes", /^\| `GET \/health`.*\n/m, ["GET /health"]],
  ["settings", /^\| `turn.fuel`.*\n/m, ["turn turn.fuel"]],
])("a name that leaves the %s is found: %s", (name, removed, lost) => {
  const page = read(`docs/reference/${name}.md`);
  expect(namesLost(page, page.replace(removed, ""))).toEqual(lost);
  expect(namesLost(page.replace(removed, ""), page)).toEqual([]);
});

test("each method that the routes name is one of a runtime's", async () => {
  const { runtime } = await open();
  const owners: any = { ...runtime, "kernel()": await runtime.kernel() };
  const methods = [...read("docs/reference/routes.md").matchAll(/^\| \[?`[A-Z]+ \/[^|]*\| `([^`]+)`/gm)];
  expect(methods.length).toBeGreaterThan(80);
  for (const [, name] of methods)
    expect(
      name!.split(".").reduce((owner, key) => owner?.[key], owners),
      name,
    ).toBeTypeOf("function");
});

test("a setting with no description is refused", () => {
  const entry = z.object({ size: z.int().describe("Its size."), colour: z.string() });
  const settings = z.object({ hats: z.record(z.string(), entry).describe("Hats, by name.") });
  expect(() => settingsPage(settings)).toThrow("hats.NAME.colour has no description");
});

test("the variables of anyrt's own are those that the source names", () => {
  const files = readdirSync(join(root, "src"), { recursive: true, encoding: "utf8" });
  const named = files
    .filter((file) => file.endsWith(".ts"))
    .flatMap((file) => read(join("src", file)).match(/\bANYRT_[A-Z_]+/g) ?? []);
  const listed = VARIABLES.map(([name]) => name).filter((name) => name.startsWith("ANYRT_"));
  expect(new Set(listed)).toEqual(new Set(named));
});
