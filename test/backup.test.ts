import { chmodSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { cli } from "./support/cli.ts";
import { tempFolder } from "./support/folders.ts";
import { open } from "./support/open.ts";

vi.setConfig({ testTimeout: 120_000 });

async function backUp(home: string, ...flags: string[]) {
  const { stdout, stderr, status } = await cli(["backup", tempFolder(), ...flags], { home });
  expect(status, stderr).toBe(0);
  return stdout.trim();
}

test("a home that is being written to comes back whole: objects, kernels, secrets and settings", async () => {
  const home = tempFolder({
    "anyrt.yaml": "timezone: Asia/Tokyo\n",
    "work/home/run.sh": "echo",
    "other.txt": "",
  });
  chmodSync(join(home, "work/home/run.sh"), 0o755);
  symlinkSync(home, join(home, "work/home/link"));
  const { value, system, runtime } = await open({ home });
  await system.secrets.set({ name: "token", value: "s3cr3t-value", hosts: ["example.com"] });
  await value('const kept = 42, c = use("any@v1")');
  const writer = await runtime.kernel();
  const write = () =>
    writer.runCell('await use("any@v1").batch(space, Array(7).fill({ op: "create", name: "n" }))');
  await write();
  let isDone = false;
  const backingUp = backUp(home).finally(() => {
    isDone = true;
  });
  while (!isDone) await write();
  const [file, copy] = [await backingUp, join(tempFolder(), "copy")];
  expect(statSync(file).mode & 0o077).toBe(0);
  expect((await cli(["restore", file], { home: copy })).status).toBe(0);
  expect(readdirSync(copy).sort()).toEqual(["anyrt.db", "anyrt.yaml", "secret.key", "work"]);
  expect(readdirSync(join(copy, "work/home"))).toEqual(["run.sh"]);
  const modeOf = (path: string) => statSync(join(copy, path)).mode;
  expect([modeOf("work/home/run.sh") & 0o100, modeOf("secret.key") & 0o077]).toEqual([0o100, 0]);
  const again = await cli(["backup", join(home, "work"), "--json"], { home });
  expect(JSON.parse(again.stdout).leftOut).toEqual(["other.txt", "work/home/link"]);

  const restored = await open({ home: copy });
  const [number, [{ count }]] = await restored.value("[kept, await c.aggregate(space)]");
  expect([number, count > 0, count % 7]).toEqual([42, true, 0]);
  expect(await restored.system.secrets.reveal("token", new URL("https://example.com"))).toBe("s3cr3t-value");
  expect(restored.system.config.timezone).toBe("Asia/Tokyo");
});

test("a run that was under way does not repeat its writes, and one that waits for a person still does", async () => {
  const home = tempFolder();
  let [payments, release] = [0, () => {}];
  const looking = new Promise<void>((resolve) => {
    release = resolve;
  });
  const tools = {
    look: { readOnly: true, execute: vi.fn(() => looking) },
    pay: { execute: () => ++payments },
    ask: { needsApproval: true, execute: () => "yes" },
  };
  const { runtime, cell } = await open({ home, tools });
  const parked = await cell('await use("tools@v1").ask()');
  const running = (await runtime.kernel("busy")).runCell(
    'const t = use("tools@v1"); await t.look(); await t.pay()',
  );
  await vi.waitFor(() => expect(tools.look.execute).toHaveBeenCalled(), 30_000);
  const file = await backUp(home);
  release();
  const { runId } = await running;

  const copy = tempFolder();
  const { stdout } = await cli(["restore", file, "--json"], { home: copy });
  expect(JSON.parse(stdout)).toMatchObject({ cancelled: [runId], waiting: [parked.runId] });
  const restored = (await open({ home: copy, tools })).runtime;
  expect(await (await restored.kernel("busy")).runCell("1")).toMatchObject({ value: 1 });
  expect(await restored.resolve(parked.interrupts[0].id, { approved: true })).toMatchObject({ value: "yes" });
  expect(payments).toBe(1);

  const resumed = await cli(["restore", file, "--json", "--resume"], { home: tempFolder() });
  expect(JSON.parse(resumed.stdout)).toMatchObject({ cancelled: [], waiting: { length: 2 } });
});

test("a home is replaced only when asked, when it is not in use, and by a backup that is whole", async () => {
  const home = tempFolder();
  const { value, runtime, system } = await open({ home });
  await system.secrets.set({ name: "token", value: "s3cr3t-value", hosts: ["example.com"] });
  await value('let state = "old"');
  const file = await backUp(home, "--without-key");
  await value('state = "new"');
  const refusal = async (...args: string[]) =>
    JSON.parse((await cli([...args, "--json"], { home })).stdout).error.code;
  expect(await refusal("backup", file)).toBe("file_exists");
  expect(await refusal("restore", file)).toBe("home_exists");
  expect(await refusal("restore", file, "--replace")).toBe("home_in_use");
  await runtime.close();

  const bytes = readFileSync(file);
  const flipped = bytes.map((byte, index) => (index === bytes.length >> 1 ? byte ^ 1 : byte));
  const bad = tempFolder({ cut: bytes.subarray(0, -9), flipped, text: "no archive" });
  for (const name of readdirSync(bad)) {
    expect(await refusal("restore", join(bad, name), "--replace"), name).toBe("invalid_backup");
  }
  expect(readdirSync(home).sort()).toEqual(["anyrt.db", "secret.key"]);

  const { previous, files } = JSON.parse(
    (await cli(["restore", file, "--replace", "--json"], { home })).stdout,
  );
  expect(files).toEqual(["anyrt.db"]);
  const restored = await open({ home });
  expect(await restored.value("state")).toBe("old");
  expect(await restored.system.secrets.reveal("token", new URL("https://example.com"))).toBe("s3cr3t-value");
  expect(await (await open({ home: previous })).value("state")).toBe("new");
  await restored.runtime.close();

  writeFileSync(join(home, "anyrt.db"), "damaged ".repeat(1000));
  expect((await cli(["restore", file, "--replace"], { home })).status).toBe(0);
  expect(await (await open({ home })).value("state")).toBe("old");
});
