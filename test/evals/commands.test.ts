import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { OWNER, served } from "../server/served.ts";
import { cli, spawnedCli } from "../support/cli.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";
import { runCell, scriptedModel } from "../support/scripted-model.ts";
import { filesOf, parrot, tool } from "./evaluated.ts";

test("the smallest eval needs nothing else, and its process ends with its outcome", async () => {
  const model = await scriptedModel(["It is 42.", "It is <41> & \u0001more."]);
  const cwd = tempFolder({
    "evals/sum.yaml": 'ask: What is six times seven?\nexpect:\n  contains: ["42"]\n',
  });
  const options = { home: tempFolder(), cwd };
  const passed = await spawnedCli(["eval", ...model.flags], options);
  expect(passed).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/sum +pass +1.1 +1 +0 +[\d,]+ +new/),
  });

  const failed = await cli(["eval", cwd, "--junit", "out/junit.xml", ...model.flags], options);
  expect(failed.status).toBe(1);
  expect(failed.stdout).toContain('evals/sum.yaml:3: expect.contains: The answer lacks "42".');
  expect(failed.stdout).toMatch(/sum +FAIL +0.1 .*\(\+\d+\) +worse \(was 1.1\).*0 better, 1 worse/s);
  const junit = readFileSync(join(cwd, "out/junit.xml"), "utf8");
  expect(junit).toMatch(/<testsuite name="[^"]+" tests="1" errors="0" failures="1"/);
  expect(junit).toContain("Answer: It is &#60;41&#62; &#38; \ufffdmore.");

  const [{ id }] = JSON.parse((await cli(["eval", "ls", "--json"], options)).stdout);
  expect((await cli(["eval", "show", id], options)).stdout).toContain("User: What is six times seven?");
  await cli(["eval", "rm", id], options);
  expect((await cli(["eval", "ls"], options)).stdout).toMatch(/^EVAL.*\neval_.* passed +1.1 .*\n$/);

  const stopped = await cli(["eval", "--junit", "none.xml"], options);
  expect(stopped).toMatchObject({
    status: 1,
    stdout: "",
    stderr: expect.stringContaining("stopped after 0 of 1"),
  });
  expect(readFileSync(join(cwd, "none.xml"), "utf8")).toContain('tests="1" errors="1"');
});

test("the case that init makes passes with the right call, and fails with a rate from memory", async () => {
  const convert = runCell('(await use("rates@v1").convert(80, "EUR", "USD")).amount');
  const model = await scriptedModel([convert, ({ messages }) => messages.at(-1)!.content, "About 100."]);
  const options = { home: tempFolder(), cwd: tempFolder() };
  await cli(["init", "rates"], options);
  const evaluate = async () =>
    JSON.parse((await cli(["eval", "rates", "--json", ...model.flags], options)).stdout);
  expect(await evaluate()).toMatchObject({ status: "passed", suite: "rates", target: "rates" });
  expect(await evaluate()).toMatchObject({ status: "failed", worse: 1 });
});

test("a server is sent the folder, reads no path, and gives the case of a turn", async () => {
  const model = await scriptedModel(parrot);
  const { client, server, call } = await served({ config: model.config });
  const cwd = tempFolder({ "programs/due@v1.ts": tool('"kind"') });
  const options = { home: tempFolder(), cwd, env: { ANYRT_URL: server.url, ANYRT_TOKEN: OWNER } };
  const { runId } = await client.ask("Be kind, please!", {
    files: [new File([new Uint8Array([0, 255])], "a.bin")],
  });

  expect((await cli(["eval", "add", runId], options)).stdout).toContain("created  evals/be-kind-please.yaml");
  expect([...readFileSync(join(cwd, "evals/be-kind-please/a.bin"))]).toEqual([0, 255]);
  expect(await cli(["eval", "add", runId], options)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/--name/),
  });
  writeFiles(cwd, filesOf({ due: { ask: 'run await use("due@v1").get()', expect: { contains: "kind" } } }));
  expect(await cli(["eval"], options)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("2 of 2 cases"),
  });
  expect(await client.evals.list()).toMatchObject([{ status: "passed" }]);

  await client.deploy({ files: { "programs/due@v1.ts": tool('"rude"') }, target: "team" });
  const released = await cli(["eval", "--release", "1", "--case", "due"], options);
  expect(released.stdout).toMatch(/0 of 1 case passed, .* release 1 of "team".*1 worse/s);

  expect((await call("POST /evals", { source: cwd })).status).toBe(400);
  const reaching = {
    "evals/a.yaml": `ask: Hi\nfiles: [${join(cwd, "evals/due.yaml")}]\nexpect: { lacks: a }`,
  };
  await expect(client.evals.run({ files: reaching })).rejects.toThrow("evals/ has no file");
});
