import { existsSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, test, vi } from "vitest";
import { cli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { open } from "../support/open.ts";
import { databaseUrl, hasPostgres } from "../support/postgres.ts";
import { openShared } from "../support/shared.ts";

vi.setConfig({ testTimeout: 120_000 });

const CRM = new URL("https://crm.example.com");
const [KEY, OTHER_KEY] = ["k".repeat(40), "o".repeat(40)];
/** A restored home is always on SQLite, and these tests say themselves where the key is. */
const PLAIN = { ANYRT_DATABASE_URL: "", ANYRT_SECRET_KEY: "" };

const anyrt = (home: string, args: string[], env: object = {}, input?: string) =>
  cli(args, { home, env: { ...PLAIN, ...env }, input });

/** A home with a key of its own, one of acme's and a sign-in, and its backup. */
async function backedUp(env: Record<string, string> = {}) {
  const home = tempFolder({ "work/home/notes.txt": "" });
  const { system, runtime } = await openShared({ home, env, databaseUrl: env.ANYRT_DATABASE_URL });
  await runtime.secrets.set("crm_key", "of-the-home", { hosts: [CRM.host, "*.example.org"] });
  await runtime.workspace("acme").secrets.set("crm_key", "of-acme-only", { hosts: [CRM.host] });
  const renewal = { connection: "mail", tokenUrl: CRM.href, clientId: "id", hidden: {} };
  await system.secrets.set({ name: "mail_token", value: "signed-in", hosts: [CRM.host] }, renewal);
  await runtime.close();
  const file = join(tempFolder(), "home.tar.gz");
  const { status, stdout, stderr } = await anyrt(home, ["backup", file], env);
  expect([status, stdout.trim()], stderr).toEqual([0, file]);
  return { home, file, said: stderr };
}

async function restored(file: string, flags: string[] = [], env: object = {}, home = tempFolder()) {
  const { status, stderr } = await anyrt(home, ["restore", file, ...flags], env);
  expect(status, stderr).toBe(0);
  const commands = stderr.split("\n").filter((line) => line.startsWith("  anyrt "));
  return { home, said: stderr, commands: commands.map((line) => line.trim()) };
}

async function acmesKey(home: string, env: object = {}) {
  const { system, runtime } = await open({ home, databaseUrl: undefined, env: { ...PLAIN, ...env } });
  const secrets = system.secrets.of({ space: "acme", reach: "none" });
  return secrets.reveal("crm_key", CRM).finally(() => runtime.close());
}

test("the key is beside the archive and not in it, and a restore finds it there or where it is told", async () => {
  const { home, file, said } = await backedUp();
  const key = readFileSync(join(home, "secret.key"), "utf8");
  expect(gunzipSync(readFileSync(file)).includes(key.trim())).toBe(false);
  expect([readFileSync(`${file}.key`, "utf8"), statSync(`${file}.key`).mode & 0o777]).toEqual([key, 0o600]);
  expect(said).toContain(`${file}.key`);

  const beside = await restored(file);
  expect([beside.commands, await acmesKey(beside.home)]).toEqual([[], "of-acme-only"]);

  const elsewhere = join(tempFolder(), "vault");
  renameSync(`${file}.key`, elsewhere);
  expect(await acmesKey((await restored(file, ["--key", elsewhere])).home)).toBe("of-acme-only");
  const misspelt = await anyrt(tempFolder(), ["restore", file, "--key", `${elsewhere}x`, "--json"]);
  expect(JSON.parse(misspelt.stdout).error.code).toBe("file_not_found");
});

test("without its key, a restore gives commands that set each secret again", async () => {
  const { file } = await backedUp();
  rmSync(`${file}.key`);
  const { home, commands } = await restored(file);
  expect(commands).toEqual([
    `anyrt secrets set crm_key --host crm.example.com --space acme --home ${home}`,
    `anyrt secrets set crm_key --host crm.example.com --host '*.example.org' --home ${home}`,
    `anyrt connect mail_token --home ${home}`,
  ]);
  await expect(acmesKey(home)).rejects.toMatchObject({ code: "secret_unreadable" });
  expect((await anyrt(tempFolder(), commands[0]!.split(" ").slice(1), {}, "set-again")).status).toBe(0);
  expect(await acmesKey(home)).toBe("set-again");

  const { stdout } = await anyrt(tempFolder(), ["restore", file, "--json"]);
  expect(JSON.parse(stdout).lostSecrets[0]).toMatchObject({ name: "crm_key", space: "acme" });
});

test.each([OTHER_KEY, "short", ""])(
  "the wrong key %j is named, and never replaces the right one",
  async (text) => {
    const { home, file } = await backedUp();
    writeFileSync(`${file}.key`, text);
    const fresh = await restored(file);
    expect(fresh.said).toContain(`The key in ${file}.key is not this backup's.`);
    expect([fresh.commands.length, existsSync(join(fresh.home, "secret.key"))]).toEqual([3, false]);

    expect((await restored(file, ["--replace"], {}, home)).commands).toEqual([]);
    expect(await acmesKey(home)).toBe("of-acme-only");
  },
);

test("a backup writes over no other key, and packs none that an earlier one left", async () => {
  const { home, file } = await backedUp();
  rmSync(file);
  expect((await anyrt(home, ["backup", file])).status).toBe(0);

  rmSync(file);
  writeFileSync(`${file}.key`, OTHER_KEY);
  expect(JSON.parse((await anyrt(home, ["backup", file, "--json"])).stdout).error.code).toBe("file_exists");
  expect([existsSync(file), readFileSync(`${file}.key`, "utf8")]).toEqual([false, OTHER_KEY]);

  await anyrt(home, ["backup", join(home, "work/inside.tar.gz")]);
  const folder = tempFolder();
  const { stdout } = await anyrt(home, ["backup", folder, "--without-key", "--json"]);
  expect(JSON.parse(stdout)).toMatchObject({ leftOut: ["work/inside.tar.gz.key"], needsKey: true });
  expect(readdirSync(folder)).toHaveLength(1);
});

test("a restore says so when ANYRT_SECRET_KEY hides the key that fits", async () => {
  const { file } = await backedUp();
  const { home, said, commands } = await restored(file, [], { ANYRT_SECRET_KEY: OTHER_KEY });
  expect([said, commands.length]).toEqual([expect.stringContaining("Unset it"), 3]);
  expect(await acmesKey(home)).toBe("of-acme-only");
});

describe.for(["SQLite", "PostgreSQL"])("on %s", (store) => {
  test.skipIf(store === "PostgreSQL" && !hasPostgres)("ANYRT_SECRET_KEY is written nowhere", async () => {
    const env = { ANYRT_SECRET_KEY: KEY };
    const { file, said } = await backedUp(
      store === "SQLite" ? env : { ...env, ANYRT_DATABASE_URL: databaseUrl() },
    );
    expect(said).toContain("ANYRT_SECRET_KEY");
    expect([existsSync(`${file}.key`), gunzipSync(readFileSync(file)).includes(KEY)]).toEqual([false, false]);

    const { home, commands } = await restored(file, [], env);
    expect([commands, readdirSync(home).includes("secret.key")]).toEqual([[], false]);
    expect(await acmesKey(home, env)).toBe("of-acme-only");
    expect((await restored(file)).commands).toHaveLength(3);
    expect((await restored(file, [], { ANYRT_SECRET_KEY: OTHER_KEY })).commands).toHaveLength(3);
  });
});
