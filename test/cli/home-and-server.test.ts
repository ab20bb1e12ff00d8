// Each script runs on a home and on a server, and must print the same on both.

import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { NO_SERVER } from "../../src/triggers/heartbeat.ts";
import { obedient } from "../agents/agent.ts";
import { OWNER, served } from "../server/served.ts";
import { cli } from "../support/cli.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";

import { scriptedModel, serve } from "../support/scripted-model.ts";

/** Runs a command, checks its exit status, and returns its standard output. */
type Anyrt = (line: string | string[], terms?: { status?: number; input?: string }) => Promise<string>;

const program = (body: string) =>
  `/** A sample. */\nexport async function main({ text }: any) {\n  ${body}\n}\n`;

const FILES = {
  "team/programs/post@v1.ts": program('await use("any@v1").chat_send(space, "news", text); return text;'),
  "team/skills/tea/SKILL.md": "---\nname: tea\ndescription: Brews.\n---\nBoil water.\n",
  "clerk.yaml": "name: clerk\ndescription: Files things.\napprove_writes: true\nprograms: [any@v1]\n",
  "broken.yaml": "name: broken\ntools: 5\n",
};

/** What differs between any two homes: ids, tokens, times and amounts of work. And only one has a server. */
function masked(text: string) {
  return text
    .replace(`${NO_SERVER}\n`, "")
    .replace(/\b[a-z]+_[\w-]{10,}/g, "ID")
    .replace(/\/hooks\/\S+/g, "/hooks/KEY")
    .replace(/20\d\d-\d\d-\d\d(T[\d:.]+Z)?/g, "TIME")
    .replace(/[\d,]+ (ms|tokens in|out)\b/g, "N $1")
    .replace(/\b\d{1,3}(,\d{3}){2,}\b/g, "FUEL")
    .replace(/ +/g, " ");
}

async function onBoth(script: (anyrt: Anyrt, cwd: string) => Promise<unknown>) {
  // Each has its own model, which numbers its calls: a longer id would count as more tokens.
  async function newHome() {
    const { config } = await scriptedModel(obedient);
    return tempFolder({ "anyrt.yaml": JSON.stringify(config) });
  }

  async function transcriptOf(home: string, env: Record<string, string>) {
    const cwd = tempFolder(FILES);
    const transcript: object[] = [];
    await script(async (line, { status = 0, input } = {}) => {
      const args = typeof line === "string" ? line.split(" ") : line;
      const { stdout, stderr, ...ended } = await cli(args, { home, env, cwd, input });
      expect(ended.status, `${args.join(" ")} ${env.ANYRT_URL ?? "at home"}\n${stderr}`).toBe(status);
      const [command, out, err] = [args.join(" "), stdout, stderr].map((text) =>
        masked(text.replaceAll(cwd, ".")),
      );
      transcript.push({ command, out, err });
      return stdout;
    }, cwd);
    return transcript;
  }

  const { url } = await served({ home: await newHome() });
  const onServer = await transcriptOf(":memory:", { ANYRT_URL: url, ANYRT_TOKEN: OWNER });
  expect(await transcriptOf(await newHome(), {})).toEqual(onServer);
}

test("cells, traces and replays", () =>
  onBoth(async (anyrt) => {
    await anyrt("trace ls");
    await anyrt(["cell", "--kernel", "k", "-e", 'const n = 6; console.log("set")']);
    expect(await anyrt("cell --kernel k", { input: "n * 7" })).toBe("42\n");
    await anyrt("cell --kernel k --space acme -e n", { status: 1 });
    await anyrt("cell --fuel 100000", { input: "for (;;) {}", status: 1 });
    const { runId } = JSON.parse(await anyrt("cell --json -e [1,2]"));
    await anyrt("trace ls --limit 3");
    await anyrt(`trace show ${runId}`);
    await anyrt(`trace export ${runId} --out run.json`);
    await anyrt(`replay ${runId}`);
    await anyrt("replay run.json");
    await anyrt(`cancel ${runId}`);
    await anyrt("trace show run_none --json", { status: 1 });
    await anyrt("gc");
  }));

test("turns, chats, agents and approvals", () =>
  onBoth(async (anyrt) => {
    await anyrt("chat --continue", { status: 1 });
    await anyrt("ask --chat talk run let n = 6");
    expect(await anyrt("chat --continue", { input: "run n * 7\n/usage\n" })).toContain("42");
    await anyrt("chat --agent clerk", { status: 1 });
    await anyrt("agent add broken.yaml", { status: 1 });
    for (const command of ["add clerk.yaml", "ls", "show clerk"]) await anyrt(`agent ${command}`);
    await anyrt("prompt --agent clerk");

    const write = 'run await use("any@v1").create_object(space, { name: "Note" }); "filed"';
    await anyrt(["agent", "run", "clerk", "--chat", "desk", write], { status: 3 });
    await anyrt("interrupts ls");
    const [{ id, runId }] = JSON.parse(await anyrt("interrupts ls --json"));
    await anyrt(`resume ${runId}`, { status: 3 });
    expect(await anyrt(`interrupts resolve ${id}`)).toContain("filed");
    await anyrt("usage --agent clerk");
    await anyrt("agent rm clerk --json");
  }));

test("deploys, programs, skills and triggers", { timeout: 180_000 }, () =>
  onBoth(async (anyrt, cwd) => {
    await anyrt("deploy --source team --target home --dry-run");
    await anyrt("deploy --source team --target home");
    expect(await anyrt("skills show tea")).toContain("Boil water.");
    await anyrt("skills ls");

    await anyrt('triggers add news --on webhook --program post@v1 --args {"text":"Hi"}');
    await anyrt("triggers add wrong --cron never --program post@v1", { status: 1 });
    await anyrt("triggers add wrong --on webhook", { status: 2 });
    await anyrt("triggers pause news");
    expect(await anyrt("triggers run news")).toBe("Hi\n");
    await anyrt("triggers show news");
    await anyrt("triggers url news");
    expect(await anyrt("triggers unread")).toContain("Hi");
    expect(await anyrt("triggers unread")).toBe("");
    await anyrt("triggers rm news");

    writeFiles(cwd, { "team/programs/post@v1.ts": program("return 2;") });
    await anyrt("deploy --source team --target home --json");
    expect(await anyrt("run post@v1")).toBe("2\n");
    await anyrt("programs ls");
    for (const command of ["ls", "diff", "restore", "pull", "rm", "show"])
      await anyrt(`programs ${command} post@v1`);
  }),
);

test("spaces, memories, secrets and tokens", () =>
  onBoth(async (anyrt) => {
    const fill = `const any = use("any@v1"); await any.create_space("notes");
      await any.create_object("notes", { name: "Invoice 17" }); 0`;
    await anyrt("cell --space acme", { input: fill });
    expect(await anyrt("space ls")).toContain("acme/notes");
    expect(await anyrt("space search acme/notes invoice")).toContain("Invoice 17");
    await anyrt("space search acme/nots invoice", { status: 1 });
    await anyrt("space search agent zebra");

    const id = (await anyrt("memory add --space acme/notes Tea")).trim();
    await anyrt(`memory edit --space acme/notes ${id} --importance 0.9`);
    expect(await anyrt("memory ls --space acme/notes")).toContain("Tea");
    await anyrt(`memory forget --space acme/notes ${id}`);
    await anyrt("memory ls");

    await anyrt("secrets set crm --host crm.example", { input: "a-long-secret\n" });
    await anyrt("tokens create shop --workspace acme");
    await anyrt("tokens create shop", { status: 1 });
    for (const group of ["secrets", "tokens", "mcp"]) await anyrt(`${group} ls`);
    await anyrt("secrets rm crm --json");
    await anyrt("tokens revoke shop --json");
    await anyrt("space rm acme --yes");
  }));

test.each([
  ...[
    "backup",
    "restore file",
    "migrate --to postgres://",
    "worker",
    "doctor",
    "connect",
    "check",
    "init dir",
  ],
  ...["replay run_1 --with dir", "resume", "mcp", "mcp import file"],
  ...[
    "import dir",
    "export dir",
    "share home",
    "tokens",
    "revoke id",
    "sync",
    "remotes",
    "leave x",
    "reindex",
  ].map((line) => `space ${line}`),
])("%s refuses a server, and leaves the local home alone", async (line) => {
  const cwd = tempFolder();
  const env = { ANYRT_URL: await serve((_request, response) => response.end()), ANYRT_TOKEN: OWNER };
  expect(await cli(line.split(" "), { home: "home", env, cwd })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("needs the home itself"),
  });
  expect(readdirSync(cwd)).toEqual([]);
});
