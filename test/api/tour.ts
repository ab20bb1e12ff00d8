// A use of every method, with what it must give. A new operation needs a line here.

import { expect } from "vitest";
import { string, tool } from "../../src/client/index.ts";
import type { Api } from "../../src/index.ts";
import { PAY, running } from "../server/served.ts";
import { okValue } from "../support/open.ts";

const greet = (word: string) =>
  `/** Greets. */\nexport function main(args) {\n  return "${word}, " + args.name;\n}\n`;
const names = (list: { name: string }[]) => list.map(({ name }) => name);

async function runs(api: Api) {
  const kernel = await api.kernel("notes");
  await kernel.runCell("const n = 6");
  const result = await kernel.runCell("n * 7", { fuel: undefined, timeoutMs: 60_000 });
  expect(okValue(result)).toBe(42);
  await (await api.kernel("brief")).runCell("1");
  await api.deleteKernel("brief");
  expect(await api.kernels()).toMatchObject([{ name: "notes", cells: 2 }]);
  expect(await api.runs({ limit: 1 })).toMatchObject([{ runId: result.runId, title: "n * 7" }]);
  expect(await api.trace(result.runId)).toMatchObject({ source: "n * 7", result });
  expect(await api.result(result.runId)).toEqual(result);
  expect(await api.replay(result.runId)).toMatchObject({ same: true, value: 42 });
  expect(await api.replay({ exported: await api.exportRun(result.runId) })).toMatchObject({ same: true });
  expect((await api.usage()).fuel).toBeGreaterThanOrEqual(0);

  const scratch = await api.kernel();
  expect(await scratch.runCell("for (;;);", { fuel: 100_000 })).toMatchObject({
    error: { code: "out_of_fuel" },
  });
  await scratch.close();
  await expect(scratch.runCell("1")).rejects.toMatchObject({ code: "closed" });
}

async function interrupts(api: Api) {
  const wait = async () => (await (await api.kernel()).runCell(PAY)) as any;
  const [first, second, third] = [await wait(), await wait(), await wait()];
  expect(await api.interrupts()).toHaveLength(3);
  expect(await api.interrupts({ runId: first.runId })).toEqual(first.interrupts);
  expect((await api.inbox()).waiting[0]).toMatchObject({ origin: { runId: first.runId } });
  expect(await api.resume(first.runId)).toMatchObject({ status: "suspended" });
  const heard: string[] = [];
  const onEvent = ({ type }: { type: string }) => heard.push(type);
  expect(okValue(await api.resolve(first.interrupts[0].id, { approved: true }, { onEvent }))).toBe(1);
  expect(heard).toContain("interrupt_end");
  expect(
    await api.resolveAll([{ id: second.interrupts[0].id, approved: false, reason: "Too dear" }]),
  ).toMatchObject([{ error: { message: expect.stringContaining("Too dear") } }]);
  expect(await api.cancel(third.runId)).toMatchObject({ error: { code: "cancelled" } });
  expect(await api.ending(first.runId)).toEqual({ preview: "1", isCut: false, frames: [] });
  expect((await api.trace(first.runId)).entries).toContainEqual(
    expect.objectContaining({ name: "tools.pay" }),
  );
}

async function chats(api: Api) {
  expect(await api.chats.create({ name: "talk" })).toMatchObject({ name: "talk", unread: 0 });
  const files = [new File(["a,b"], "sums.csv")];
  const turn = await api.ask("run await (await chatFile('sums.csv')).text()", { chat: "talk", files });
  expect(turn.value?.text).toContain("a,b");
  expect(await api.chats.turns([turn.runId])).toMatchObject([{ stop: "end", cells: [{ status: "ok" }] }]);
  expect(await api.chats.turns([])).toEqual([]);
  expect(await api.chats.details("talk")).toMatchObject({ files: [{ name: "sums.csv", size: 3 }] });

  const sent = await api.chats.send("talk", 'run await use("any@v1").chat_send(space, "talk", "Done")');
  const types: string[] = [];
  for await (const { type } of api.events({ chat: "talk", after: sent.after })) {
    types.push(type);
    if (type === "run_end") break;
  }
  expect(types).toEqual(expect.arrayContaining(["run_start", "cell_start", "text"]));
  expect(await api.result(sent.runId)).toMatchObject({ value: { chat: "talk" } });
  expect(await api.activity("talk")).toEqual({ bars: [], statuses: [] });

  const page = await api.chats.get("talk", { limit: 2 });
  expect(page).toMatchObject({ unread: 1, turn: { runId: sent.runId } });
  expect((await api.chats.get("talk", { before: page.earlier })).messages[0]?.role).toBe("user");
  expect(await api.unread.list()).toMatchObject({ counts: { talk: 1 }, posts: [{ text: "Done" }] });
  await api.unread.clear({ chat: "other" });
  expect(await api.chats.list()).toMatchObject([{ name: "talk", unread: 1 }]);
  await api.chats.markRead("talk");
  expect((await api.unread.list()).posts).toEqual([]);

  const turns = [{ id: 1, speaker: "Ana", text: "Hello", at: new Date("2030-01-01") }];
  expect(await api.importChat({ chat: "old", turns })).toEqual({ added: 1, skipped: 0 });
  await api.importChat({ chat: "brief", turns: [{ id: 1, speaker: "Ana", text: "Quokkas", at: 0 }] });
  await api.chats.rename("brief", "Animals");
  expect((await api.chats.search("quokka")).hits).toMatchObject([
    { name: "brief", title: "Animals", turn: 1 },
  ]);
  expect(await api.chats.delete("brief")).toEqual({ memories: [], triggers: [] });
}

async function agents(api: Api) {
  const shout = tool("shout")
    .param("text", string())
    .handler(({ text }) => text.toUpperCase());
  expect(await api.agents.add({ name: "shop/clerk", tools: [shout] })).toMatchObject({ change: "added" });
  expect(await api.agents.list()).toMatchObject([{ name: "shop/clerk", tools: ["shout"] }]);
  expect(await api.agents.get("shop/clerk")).toMatchObject({ revision: 1 });
  expect(names(await api.agents.tools("shop/clerk"))).toEqual(["shout"]);
  expect((await api.agents.apps()).map(({ program }) => program)).toContain("agent:any@v1");
  expect(okValue(await api.agents.callTool("shop/clerk", "shout", { text: "hi" }, { tools: [shout] }))).toBe(
    "HI",
  );
  const turn = await api.ask(running('await tools.shout({ text: "tea" })'), {
    agent: "shop/clerk",
    tools: [shout],
  });
  expect(turn.value?.text).toContain("TEA");

  const prompt = await api.systemPrompt({ agent: "shop/clerk" });
  expect(prompt).toContain("shout");
  expect((await api.promptParts({ agent: "shop/clerk" })).map(({ text }) => text).join("\n")).toBe(prompt);
  expect(await api.agents.faults("shop/clerk")).toEqual([]);
  expect(await api.dependents("agent", "shop/clerk")).toEqual([]);
  await api.agents.remove("shop/clerk");
  expect(await api.agents.list()).toEqual([]);
}

async function catalog(api: Api) {
  const files = { "programs/hi@v1.ts": greet("Hi"), "skills/_tone.md": "Be brief." };
  expect(await api.deploy({ files, target: "team" })).toMatchObject({ added: ["hi@v1", "_tone"] });
  await api.deploy({ files: { "skills/_tone.md": new TextEncoder().encode("Be kind.") }, target: "team" });
  expect(okValue(await api.run("team:hi@v1", { name: "Ana" }))).toBe("Hi, Ana");
  expect(await api.help("team:hi@v1")).toContain("Greets.");
  expect(await api.skills.list()).toContainEqual(expect.objectContaining({ name: "_tone", space: "team" }));
  expect(await api.skills.get("team", "_tone")).toBe("Be kind.");
  expect(await api.skills.revisions("team", "_tone")).toHaveLength(2);
  expect((await api.skills.diff("team", "_tone", 1, 2)).diff).toContain("+Be kind.");

  const { programs } = api;
  await programs.save("own@v1", greet("Hello"));
  expect(await programs.save("own@v1", greet("Bye"), { baseRevision: 1 })).toMatchObject({
    ok: true,
    revision: 2,
  });
  expect((await programs.diff("own@v1")).diff).toContain('+  return "Bye');
  expect(await programs.restore("own@v1", 1)).toMatchObject({ revision: 3 });
  expect((await programs.get("own@v1", 2)).source).toBe(greet("Bye"));
  expect(await programs.revisions("own@v1")).toHaveLength(3);
  expect(await programs.list()).toContainEqual(expect.objectContaining({ spec: "own@v1", space: "home" }));
  await programs.remove("own@v1");
  expect(await programs.deleted()).toEqual(["own@v1"]);
}

async function changes(api: Api) {
  const { releases } = api;
  const deploy = (word: string, stage = false) =>
    api.deploy({ files: { "skills/_mood.md": word }, target: "moods", stage });
  await deploy("calm");
  await deploy("rash", true);
  expect(await releases.discard("moods")).toEqual({ release: 2 });
  await deploy("bold", true);
  expect(await api.promote({ target: "moods" })).toMatchObject({ origin: 3, release: 4 });
  expect((await releases.diff("moods")).diff).toContain("+bold");
  expect(await api.rollback({ target: "moods" })).toMatchObject({ origin: 1, updated: ["_mood"] });
  expect(await releases.list({ target: "moods", limit: 1 })).toMatchObject([{ number: 5, state: "live" }]);

  const kernel = await api.kernel();
  const { runId } = await kernel.runCell(
    'const stray = await use("any@v1").create_object(space, { name: "Stray" })',
  );
  expect(await api.undoState(runId)).toEqual({ hasChanges: true });
  expect(await api.undo(runId)).toMatchObject({ undone: [{ name: "Stray", change: "created" }] });
  expect(okValue(await (await kernel.fork("copy")).runCell("stray.name"))).toBe("Stray");
  await api.forkKernel({ kernel: "copy", name: "another" });
  const turn = await api.ask("run 1", { chat: "first" });
  expect(await api.chats.fork("first", { before: turn.runId })).toMatchObject({
    question: { text: "run 1" },
  });
}

async function evals({ evals, ask }: Api) {
  const { files } = await evals.caseOf((await ask("run 6 * 7")).runId, { name: "sum" });
  expect(files["evals/sum.yaml"]).toContain("ask: run 6 * 7");
  const report = await evals.run({ files: { "evals/sum.yaml": "ask: run 6 * 7\nexpect: { contains: 42 }" } });
  expect(report).toMatchObject({ status: "passed", cases: [{ name: "sum", steps: 2 }] });
  await evals.cancel(report.id);
  expect(await evals.list()).toMatchObject([{ id: report.id, status: "passed" }]);
  await evals.remove(report.id);
  await expect(evals.get(report.id)).rejects.toMatchObject({ code: "unknown_eval" });
}

async function spaces(api: Api) {
  const { spaces } = api;
  await spaces.create("work");
  expect(names(await spaces.list())).toContain("work");
  expect(names(await spaces.all())).toContain("home/work");
  await spaces.putType("work", { xKey: "task", properties: [{ xKey: "due", kind: "date" }] });
  expect((await spaces.types("work")).map(({ xKey }) => xKey)).toContain("task");
  await spaces.putType("work", { xKey: "tsak" });
  await spaces.removeType("work", "tsak");
  const due = new Date("2030-01-02T03:04:05Z");
  const [task, note] = await spaces.change("work", [
    { op: "create", type: "task", name: "Pay", properties: { due } as any },
    { op: "create", name: "Plan", markdown: "See [[Pay]] about the invoice." },
  ]);
  const page = await spaces.query("work", { type: "task", filter: { due: { $gte: due } } as any });
  expect(page.objects).toEqual([
    expect.objectContaining({ id: task!.id, properties: { due: due.toISOString() } }),
  ]);
  expect(await spaces.aggregate("work", { type: "task" })).toEqual([{ count: 1 }]);
  expect(names((await spaces.search("work", "invoice")).hits)).toEqual(["Plan"]);
  expect(names((await spaces.links("work", task!.id)).backlinks)).toEqual(["Plan"]);
  const edit = { base: "See [[Pay]] about the invoice.", markdown: "Paid." };
  expect(await spaces.merge("work", note!.id, edit)).toEqual({ markdown: "Paid.", conflicts: 0 });

  const sums = await api.upload(new File(["tea;tins\nSencha;08\n"], "sums.csv"));
  expect((await api.previewTable(sums.hash)).rows[1]).toEqual(["Sencha", "08"]);
  const stored = await api.upload(new File([new Uint8Array([0, 255])], "a.png"));
  expect(stored).toMatchObject({ name: "a.png", type: "image/png", size: 2 });
  await spaces.attach("work", note!.id, stored);
  await spaces.attach("work", note!.id, new File(["b"], "b.txt"));
  await spaces.detach("work", note!.id, "b.txt");
  expect(await spaces.get("work", note!.id)).toMatchObject({ markdown: "Paid.", files: [stored] });
  const file = await api.file(stored);
  expect([file.name, file.type, ...new Uint8Array(await file.arrayBuffer())]).toEqual([
    "a.png",
    "image/png",
    0,
    255,
  ]);
}

async function memories({ memories }: Api) {
  const place = { space: "work" };
  const { id } = await memories.add({ text: "Ana likes tea." }, place);
  expect((await memories.list()).memories).toEqual([]);
  expect(await memories.update(id, { importance: 0.9 }, place)).toMatchObject({ id, importance: 0.9 });
  expect(await memories.get(id, place)).toMatchObject({ text: "Ana likes tea." });
  expect((await memories.list({ ...place, superseded: true, limit: 5 })).memories).toHaveLength(1);
  expect(await memories.forget(id, place)).toEqual({ forgotten: [id], chats: [] });
}

async function triggers({ triggers }: Api) {
  const at = new Date("2099-01-01T00:00:00Z");
  const once = await triggers.create({ name: "later", at: at as any, program: "team:hi@v1" });
  expect(once).toMatchObject({ kind: "once", nextAt: at.toISOString() });
  await triggers.create({ name: "hook", on: "webhook", program: "team:hi@v1" });
  expect((await triggers.newPath("hook")).path).toMatch(/^\/hooks\//);
  expect((await triggers.pause("later")).state).toBe("paused");
  expect((await triggers.resume("later")).state).toBe("active");
  expect(await triggers.update("later", { at: at as any, program: "team:hi@v1", fuel: 9e6 })).toMatchObject({
    fuel: 9e6,
  });
  const { runId } = await triggers.run("later");
  expect((await triggers.get("later")).firings).toMatchObject([{ runId }]);
  const fired = await triggers.fire("hook");
  expect(fired.status).toBe("ok");
  expect((await triggers.get("hook")).firings).toMatchObject([{ runId: fired.runId }]);
  expect(await triggers.isServed()).toBeTypeOf("boolean");
  await triggers.remove("hook");
  expect(names(await triggers.list())).toEqual(["later"]);
}

async function administration(api: Api) {
  expect(await api.me()).toMatchObject({ name: "owner", scope: "admin" });
  const { token } = await api.tokens.create({ name: "web", scope: "run", workspace: "acme" });
  expect(token).toMatch(/^anyrt_/);
  expect(await api.tokens.list()).toMatchObject([{ name: "web", workspace: "acme" }]);
  await api.tokens.revoke("web");
  expect(await api.tokens.list()).toEqual([]);

  await api.secrets.set("crm", "not-to-be-read", { hosts: ["crm.example"] });
  expect(await api.secrets.list()).toMatchObject([{ name: "crm", hosts: ["crm.example"] }]);
  await api.secrets.setHosts("crm", ["crm.test"]);
  expect(await api.secrets.list()).toMatchObject([{ hosts: ["crm.test"] }]);
  await api.secrets.share("crm", "*");
  expect(await api.secrets.list()).toMatchObject([{ sharedWith: ["*"] }]);
  await api.secrets.unshare("crm", "*");
  expect(await api.signIns.list()).toEqual([]);
  await expect(api.signIns.remove("crm")).rejects.toMatchObject({ code: "unknown_sign_in" });
  await expect(api.signIns.finish("/sign-in/crm?state=a")).rejects.toMatchObject({ code: "unknown_sign_in" });
  await api.secrets.remove("crm");
  expect(await api.secrets.list()).toEqual([]);

  await api.setModel("vision", {
    provider: "openai-compatible",
    model: "sees",
    baseUrl: "http://127.0.0.1:9/v1",
  });
  expect(await api.models()).toContainEqual(expect.objectContaining({ tier: "vision", model: "sees" }));
  expect(await api.modelSetting("vision")).toMatchObject({ model: "sees", isOwn: true });
  await api.removeModel("vision");
  expect((await api.modelSetting("vision")).isOwn).toBe(false);

  await api.network.add("trusted", "*.Example.com");
  expect((await api.network.list()).trusted).toContain("*.example.com");
  await api.network.remove("trusted", "*.example.com");
  await api.trustedHosts.add("example.com");
  expect(await api.trustedHosts.list()).toEqual(["example.com"]);
  await api.trustedHosts.remove("example.com");

  await expect(api.mcpServers.signIn("counter")).rejects.toThrow("is a process");
  expect(names(await api.mcpServers.list())).toEqual(["counter"]);
  expect(await api.mcpServers.tools("counter")).not.toEqual([]);
  await api.mcpServers.set("docs", { url: "http://127.0.0.1:9/mcp" });
  expect(names(await api.mcpServers.list())).toEqual(["counter", "docs"]);
  await api.mcpServers.update("docs", { url: "http://127.0.0.1:9/v2" });
  expect(await api.mcpServers.get("docs")).toMatchObject({ url: "http://127.0.0.1:9/v2" });
  await api.mcpServers.remove("docs");
  expect(names(await api.mcpServers.list())).toEqual(["counter"]);

  const { runId } = await (await api.workspace("acme").kernel()).runCell("1");
  expect(await api.workspace("acme").runs()).toMatchObject([{ runId }]);
  expect(names(await api.workspaces())).toEqual(["home", "acme"]);
  expect(await api.removeSpace("acme")).toEqual(["acme"]);
  expect((await api.gc({ days: 0 })).runs).toBeGreaterThan(0);
}

export const TOUR = [
  runs,
  interrupts,
  chats,
  agents,
  catalog,
  changes,
  evals,
  spaces,
  memories,
  triggers,
  administration,
];
