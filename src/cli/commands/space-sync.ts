import { AnyrtError, messageOf } from "../../base/errors.ts";
import { grouped } from "../../base/measure.ts";
import type { SyncReport } from "../../sync/round.ts";
import type { Command } from "../command.ts";
import { readSecret } from "../input.ts";
import type { Invocation } from "../invocation.ts";
import { EXIT, type ExitStatus } from "../output.ts";

const ACCESS = { read: "read-only", write: "read-write" } as const;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
const NONE_JOINED = "No joined spaces. Join one with: anyrt space join URL --as ALIAS";

export function addSpaceSync(space: Command): void {
  space
    .command("share")
    .description("make a token with which another home can join a space")
    .argument("<space>")
    .option("--write", "let it change the space too")
    .option("--label <text>", "whom it is for")
    .does(share);
  space.command("tokens").description("list the tokens that this home has given out").does(tokens);
  space
    .command("revoke")
    .description("end a token")
    .argument("<id>", "its id, or the token itself")
    .does(revoke);
  space
    .command("join")
    .description("copy a space of another home, and keep it in sync")
    .argument(
      "<url>",
      "https://HOST/sync/SPACE; the token comes after a #, or from a prompt or standard input",
    )
    .requiredOption("--as <alias>", "its name in this home")
    .option("--write", "send changes too; a space that this home has already is merged with it")
    .does(join);
  space
    .command("sync")
    .description('sync joined spaces now; "anyrt serve" does it by itself')
    .argument("[space]", "default: all")
    .option("--watch", "go on syncing all of them until interrupted")
    .does((cli, name: string | undefined, { watch }: { watch?: boolean }) => {
      if (watch && name !== undefined)
        cli.command.error("--watch syncs every joined space. Leave out the name.");
      return watch ? follow(cli) : sync(cli, name);
    });
  space.command("remotes").description("list the joined spaces, and how their last sync went").does(remotes);
  space
    .command("leave")
    .description("stop syncing a space, and remove it if it was joined read-only")
    .argument("<space>")
    .does(leave);
}

async function share(
  cli: Invocation,
  name: string,
  flags: { write?: boolean; label?: string },
): Promise<void> {
  const { store } = await cli.system();
  const { createToken } = await import("../../sync/tokens.ts");
  const { segmentOf } = await import("../../sync/protocol.ts");
  const access = flags.write ? "write" : "read";
  const { id, token } = await createToken(store, name, { access, label: flags.label });
  const path = `/sync/${segmentOf(name)}`;
  if (cli.json) return cli.printJson({ id, space: name, access, path, token });
  cli.print(token);
  cli.log(`This ${ACCESS[access]} token is not shown again. While "anyrt serve" runs here, join with:`);
  cli.log(`  anyrt space join https://HOST${path} --as ${flags.write ? `${name} --write` : "ALIAS"}`);
}

async function tokens(cli: Invocation): Promise<void> {
  const { store } = await cli.system();
  const { listTokens } = await import("../../sync/tokens.ts");
  cli.printList(
    await listTokens(store.db),
    ["ID", "SPACE", "ACCESS", "USED", "LABEL"],
    ({ id, space, access, usedAt, label }) => [id, space, ACCESS[access], usedAt ?? "never", label],
    "No tokens. Make one with: anyrt space share SPACE",
  );
}

async function revoke(cli: Invocation, given: string): Promise<void> {
  const { store } = await cli.system();
  const { revokeToken } = await import("../../sync/tokens.ts");
  const revoked = await revokeToken(store, given);
  cli.confirm({ revoked }, `Revoked ${revoked}. Its holder keeps what it has synced so far.`);
}

async function join(cli: Invocation, text: string, flags: { as: string; write?: boolean }): Promise<void> {
  const { joinSpace, parseSpaceUrl } = await import("../../sync/membership.ts");
  const { syncSpace } = await import("../../sync/round.ts");
  const { url, token = await readSecret(cli, "Token:") } = parseSpaceUrl(text);
  if (url.protocol === "http:" && !LOOPBACK.test(url.hostname))
    cli.log(
      "Warning: over http://, the token and the space can be read on the way. Use https:// or a tunnel.",
    );
  const system = await cli.system();
  const { signal } = cli;
  const access = flags.write ? "write" : "read";
  const name = await joinSpace(system, { url, token, alias: flags.as, access }, { signal });
  const report = await syncSpace(system, name, { signal }).catch((cause: unknown) => {
    const message = `"${name}" is joined, and its first sync did not finish: ${messageOf(cause)}`;
    throw new AnyrtError("sync_failed", `${message}\nTo go on, run: anyrt space sync ${name}`, { cause });
  });
  cli.answer({ ...report, access }, `Joined ${url.href}, ${ACCESS[access]}.\n${describe(report)}`);
}

/** A space that fails does not stop the others. */
async function sync(cli: Invocation, only: string | undefined): Promise<ExitStatus> {
  const system = await cli.system();
  const { listRemotes } = await import("../../sync/remotes.ts");
  const { syncSpace } = await import("../../sync/round.ts");
  const names = only === undefined ? (await listRemotes(system.store.db)).map(({ space }) => space) : [only];
  if (names.length === 0) cli.log(NONE_JOINED);
  const results: (SyncReport | { space: string; error: { code: string; message: string } })[] = [];
  for (const space of names) {
    try {
      const report = await syncSpace(system, space, { signal: cli.signal });
      results.push(report);
      if (!cli.json) cli.print(describe(report));
    } catch (error) {
      if (cli.signal.aborted)
        throw new AnyrtError("cancelled", "Interrupted. The next sync goes on from here.");
      if (!(error instanceof AnyrtError)) throw error;
      results.push({ space, error: { code: error.code, message: error.message } });
      cli.log(`${space}: ${error.message}`);
    }
  }
  cli.confirm(results);
  return results.some((result) => "error" in result) ? EXIT.failed : EXIT.done;
}

async function follow(cli: Invocation): Promise<void> {
  const { followRemotes } = await import("../../sync/follower.ts");
  const follower = followRemotes(await cli.system(), {
    onSynced: (report) => cli.print(cli.json ? JSON.stringify(report) : describe(report)),
    onFailed: (space, message) => cli.log(`${space}: ${message}`),
  });
  cli.log("Syncing the joined spaces. Ctrl-C stops.");
  await cli.untilStopped();
  await follower.close();
}

async function remotes(cli: Invocation): Promise<void> {
  const { store } = await cli.system();
  const { listRemotes } = await import("../../sync/remotes.ts");
  const all = await listRemotes(store.db);
  cli.printList(
    all,
    ["SPACE", "ACCESS", "SYNCED", "URL"],
    ({ space, access, syncedAt, url }) => [space, ACCESS[access], syncedAt ?? "never", url],
    NONE_JOINED,
  );
  for (const { space, error } of all) if (error && !cli.json) cli.print(`${space}: ${error}`);
}

async function leave(cli: Invocation, name: string): Promise<void> {
  const { leaveSpace } = await import("../../sync/membership.ts");
  const { removed } = await leaveSpace(await cli.system(), name);
  const fate = removed ? "Its copy is removed." : "It stays here, and is no longer synced.";
  cli.confirm({ space: name, removed }, `Left "${name}". ${fate}`);
}

function describe({ space, sent, received, bytes }: SyncReport): string {
  if (sent + received === 0) return `${space}: up to date.`;
  return `${space}: changes received ${grouped(received)}, sent ${grouped(sent)}; ${grouped(bytes)} bytes.`;
}
