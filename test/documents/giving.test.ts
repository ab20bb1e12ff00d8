import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { safeName } from "../../src/base/file-names.ts";
import { connect } from "../../src/client/index.ts";
import { fileCode, png } from "../network/samples.ts";
import { served } from "../server/served.ts";
import { cli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue, open } from "../support/open.ts";
import { runCell, scriptedModel } from "../support/scripted-model.ts";

const showing = (text: string, name: string, type = "") =>
  `show(new File([${JSON.stringify(text)}], ${JSON.stringify(name)}, { type: "${type}" }));`;

test("a cell's result has every file, and as images only those that are", async () => {
  const { cell } = await open();
  const code = `${showing("<svg/>", "a.svg")} ${showing("no", "b.png", "image/png")} show(${fileCode(png(), "dot")})`;
  const { files, images, digest } = await cell(code);
  expect(files).toMatchObject([
    { name: "a.svg", type: "image/svg+xml", size: 6 },
    { name: "b.png", type: "application/octet-stream" },
    { name: "dot.png", type: "image/png" },
  ]);
  expect(images).toEqual([files[2]]);
  expect(digest).toContain('Given to the user, and not shown to you: "a.svg", "b.png".');
});

test.each([
  ["../../etc/passwd", "passwd"],
  ["..\\x\\.bashrc", "bashrc"],
  ["-rf", "rf"],
  ["a\x1b[2J\u202egpj.exe", "a_[2J_gpj.exe"],
  ["con.txt", "_con.txt"],
  ["..", "file"],
  ["März 2026 (1).xlsx", "März 2026 (1).xlsx"],
  [`${"東".repeat(300)}.csv`, `${"東".repeat(78)}.csv`],
])("the name %j becomes %j", (given, safe) => expect(safeName(given)).toBe(safe));

test("a turn's files stay with its chat when the traces are gone, and the model is sent none", async () => {
  const model = await scriptedModel([
    runCell(`${showing("a,b", "sums.csv")} show(${fileCode(png(), "dot.png")})`),
    "Here.",
    "More.",
  ]);
  const { runtime, system } = await open({ config: model.config });
  const { files } = okValue(await runtime.ask("Sums", { chat: "c" }));
  expect(files.map(({ name }: File) => name)).toEqual(["sums.csv", "dot.png"]);
  expect(okValue(await runtime.ask("Thanks", { chat: "c" })).files).toEqual([]);
  expect(JSON.stringify(model.requests)).not.toContain(files[0].hash);

  await system.store.write(async (tx) => {
    await tx.updateTable("files").set({ stored_at: 0 }).execute();
    await tx.deleteFrom("file_holders").where("holder", "not like", "chat%").execute();
  });
  await runtime.gc({ days: 0 });
  const parts = (await runtime.chats.get("c")).messages.flatMap(({ parts }) => parts);
  expect(parts.flatMap((part) => (part.type === "file" ? { ...part.file } : []))).toEqual(files);
  expect(await (await runtime.file(files[0])).text()).toBe("a,b");
});

test("a customer's token fetches a turn's file and finds it in the chat, and another's does not", async () => {
  const model = await scriptedModel([runCell(showing("a,b", "sums.csv")), "Here."]);
  const { url, client } = await served({ config: model.config });
  await client.agents.add({ name: "shop" });
  const customer = async (name: string) => {
    const { token } = await client.tokens.create({ name, scope: "run", workspace: name, agent: "shop" });
    return connect({ url, token });
  };
  const [acme, globex] = [await customer("acme"), await customer("globex")];
  const [file] = okValue(await acme.ask("Sums", { chat: "c" })).files;
  expect(await (await acme.file(file)).text()).toBe("a,b");
  expect(JSON.stringify(await acme.chats.get("c"))).toContain(file.hash);
  await expect(globex.file(file)).rejects.toMatchObject({ code: "unknown_file" });
});

test("a sub-agent's files go to the agent that asked", async () => {
  const asking = 'const { files } = await use("subagent@v1").delegate(space, "Make it."); show(files[0])';
  const model = await scriptedModel([runCell(asking), runCell(showing("x", "x.txt")), "Made.", "Here."]);
  const { runtime } = await open({ config: model.config });
  expect(okValue(await runtime.ask("Go")).files).toMatchObject([{ name: "x.txt" }]);
});

test("a post carries files", async () => {
  const { runtime, value } = await open();
  await value('await use("any@v1").chat_send(space, "news", "The week.", [new File(["7"], "../week.csv")])');
  const [post] = (await runtime.chats.get("news")).messages;
  expect(post!.parts).toMatchObject([
    { text: "The week." },
    { file: { name: "week.csv", type: "text/csv" } },
  ]);
  expect(await (await runtime.file((post!.parts[1] as any).file)).text()).toBe("7");
});

test("the command line saves a file, never over another or through a link, and prints its path", async () => {
  const [home, cwd] = [tempFolder(), tempFolder({ "out/a.csv": "mine" })];
  mkdirSync(join(cwd, "elsewhere"));
  symlinkSync(join(cwd, "elsewhere/x"), join(cwd, "out/a (2).csv"));
  const args = ["cell", "-e", `${showing("new", "../a.csv")} 7`];
  for (const _ of [1, 2]) {
    const saved = await cli([...args, "--out", "out"], { home, cwd });
    expect(saved).toEqual({ status: 0, stdout: "7\n", stderr: `Saved ${join(cwd, "out/a (3).csv")}\n` });
  }
  expect(readFileSync(join(cwd, "out/a.csv"), "utf8")).toBe("mine");
  expect(readdirSync(join(cwd, "elsewhere"))).toEqual([]);

  const model = await scriptedModel([runCell(showing("new", "a.csv")), "Here."]);
  const { stdout } = await cli(["ask", "Go", "--json", ...model.flags], { home, cwd });
  const [{ path }] = JSON.parse(stdout).value.files;
  expect([path, readFileSync(path, "utf8")]).toEqual([join(home, "files/a.csv"), "new"]);
});
