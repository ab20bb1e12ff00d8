// The routes that an editor needs: of apps, tools, the prompt, skills and markdown.

import { expect, test } from "vitest";
import { served } from "./served.ts";

const IMAGE = `/** Draw. */
export function generate(prompt: string, size: number = 256, setup?: { model: "small" | "large" }) {}
export function _hidden() {}`;

test("apps and an agent's tools come with their schemas, less what is bound", async () => {
  const { client } = await served();
  await client.deploy({ target: "team", files: { "programs/image@v1.ts": IMAGE } });
  const apps = (await client.agents.apps()).filter(({ program }) => program === "team:image@v1");
  expect(apps).toMatchObject([
    {
      method: "generate",
      setupSchema: { properties: { model: { enum: ["small", "large"] } } },
      inputSchema: { required: ["prompt"] },
    },
  ]);

  const app = { program: "team:image@v1", method: "generate", setup: { model: "large" } };
  await client.agents.add({ name: "a/b", tools: [{ name: "draw", type: "app", app, bind: { size: 5 } }] });
  const [tool] = await client.agents.tools("a/b");
  expect(tool).toMatchObject({ entry: "draw", name: "draw" });
  expect(Object.keys(tool!.inputSchema.properties as object)).toEqual(["prompt"]);
});

test("the parts of a prompt add up to the prompt", async () => {
  const { client } = await served();
  await client.agents.add({ name: "a", instructions: "Help.", context: [{ name: "id", required: true }] });
  for (const options of [{}, { agent: "a" }]) {
    const parts = await client.promptParts(options);
    expect(parts.map(({ text }) => text).join("\n")).toBe(await client.systemPrompt(options));
  }
  const names = (await client.promptParts({ agent: "a" })).map(({ name }) => name);
  expect(names).toEqual(["Instructions", "_core", "Tools", "tools@v1", "Context"]);
});

test("a deployed skill has revisions, and one that was written has an object", async () => {
  const { client } = await served();
  for (const text of ["Be brief.\n", "Be kind.\n"])
    await client.deploy({ target: "team", files: { "skills/_tone.md": text } });
  expect(await client.skills.revisions("team", "_tone")).toHaveLength(2);
  expect((await client.skills.diff("team", "_tone")).diff).toContain("-Be brief.\n+Be kind.");

  const [made] = await client.spaces.change("home", [{ op: "create", type: "agent_skill", name: "Plan" }]);
  const withObjects = (await client.skills.list()).filter(({ objectId }) => objectId);
  expect(withObjects).toMatchObject([{ name: "Plan", objectId: made!.id }]);
  await expect(client.skills.revisions("home", "Plan")).rejects.toThrow("was not deployed");
});

test("a merge keeps what another wrote since its base, and sent twice it adds nothing", async () => {
  const { client } = await served();
  const base = "Tea at five.\n\nBring cake.\n";
  const [page] = await client.spaces.change("home", [{ op: "create", markdown: base }]);
  const { id } = page!;
  const merge = async (from: string, markdown: string) =>
    (await client.spaces.merge("home", id, { base: from, markdown })).markdown;

  await client.spaces.change("home", [
    { op: "update", id, markdown: "Tea at six.\n\nBring cake.\nAnd cups.\n" },
  ]);
  const merged = await merge(base, "Coffee at five.\n\nBring 🍰.\n");
  expect(merged).toBe("Coffee at six.\n\nBring 🍰.\nAnd cups.\n");
  expect((await client.spaces.get("home", id)).markdown).toBe(merged);
  for (const _ of [1, 2]) expect(await merge(merged, `${merged}Soon.`)).toBe(`${merged}Soon.`);
});

async function pageWith(markdown: string) {
  const { client } = await served();
  const [page] = await client.spaces.change("home", [{ op: "create", markdown }]);
  const { id } = page!;
  return {
    merge: (edit: { base: string; markdown: string; key?: string }) => client.spaces.merge("home", id, edit),
    put: (text: string) => client.spaces.change("home", [{ op: "update", id, markdown: text }]),
  };
}

test("two edits of one value are kept apart, and the save that met the conflict can be repeated", async () => {
  const { merge } = await pageWith("150");
  await merge({ base: "150", markdown: "200" });
  for (const _ of [1, 2]) {
    expect(await merge({ base: "150", markdown: "175" })).toEqual({
      markdown: "<<<<<<< stored\n200\n=======\n175\n>>>>>>> edited",
      conflicts: 1,
    });
  }
});

test("a repeated save adds nothing where the texts alone could not tell", async () => {
  const { merge, put } = await pageWith("a\nx\nx\nx\nb\n");
  await put("a\nx\nx\nx\nc\nx\n");
  const edit = { base: "a\nx\nx\nx\nb\n", markdown: "x\nx\nb\n" };
  expect(await merge(edit)).toEqual(await merge(edit));
});

test("a save that comes again with its key leaves later changes alone, and the same edit can be made anew", async () => {
  const { merge, put } = await pageWith("Tea.");
  const edit = { base: "Tea.", markdown: "Tea. Cake." };
  await merge({ ...edit, key: "1" });
  await put("Tea.");
  expect((await merge({ ...edit, key: "1" })).markdown).toBe("Tea.");
  for (const key of ["2", undefined, undefined]) {
    expect((await merge({ ...edit, key })).markdown).toBe("Tea. Cake.");
    await put("Tea.");
  }
});

test("a save with a new key keeps another's words that its own begin with", async () => {
  const { merge, put } = await pageWith("Pay");
  await put("Pay 200");
  expect(await merge({ base: "Pay", markdown: "Pay 200 000", key: "1" })).toEqual({
    markdown: "<<<<<<< stored\nPay 200\n=======\nPay 200 000\n>>>>>>> edited",
    conflicts: 1,
  });
});
