// `--url`: the same commands, on a server.

import type { Runtime } from "../api/runtime.ts";
import { AnyrtError } from "../base/errors.ts";
import { type Env, IN_MEMORY } from "../base/home.ts";
import { version } from "../base/version.ts";
import type { DeployOptions, DeployReport } from "../catalog/deploy-report.ts";
import type { Client } from "../client/client.ts";
import { connect } from "../client/client.ts";
import type { System } from "../runtime.ts";

export function openRemote(
  url: string,
  command: string,
  env: Env,
): { runtime: Runtime; system: System; client: Client } {
  const token = env.ANYRT_TOKEN?.trim();
  if (!token) throw new AnyrtError("invalid_argument", "A server needs a token. Set ANYRT_TOKEN to it.");
  const client = connect({ url, token });

  function refuse(what: string = `"${command}"`): never {
    throw new AnyrtError(
      "invalid_argument",
      `${what} needs the home itself. Run it on the server's machine, with --home.`,
    );
  }

  const remote: Partial<Runtime> = {
    ...client,
    workspace: client.workspace as unknown as Runtime["workspace"],
    deploy: (options) => deploy(client, options as DeployOptions),
    replay: async (run, options) =>
      options?.with === undefined ? client.replay(run, options) : refuse("--with"),
    close: async () => {},
  };
  // So a command that needs more than the API has says so, at the moment when it reaches for that.
  // A promise reads `then` of whatever resolves it.
  const orRefuse = <Whole extends object>(part: Partial<Whole>): Whole =>
    new Proxy(part, {
      get: (target, key) => (key in target || key === "then" ? Reflect.get(target, key) : refuse()),
    }) as Whole;
  return { client, runtime: orRefuse<Runtime>(remote), system: orRefuse<System>({ home: IN_MEMORY }) };
}

/** It is compiled here, because the packages that programs import are here. */
async function deploy(client: Client, options: DeployOptions): Promise<DeployReport> {
  const [{ compileSource }, { createCompiler }] = await Promise.all([
    import("../catalog/source.ts"),
    import("../language/program/compiler.ts"),
  ]);
  const compiler = createCompiler();
  const { source, ...terms } = options;
  const compiled = await compileSource(source, compiler.compile, { readme: true }).finally(() =>
    compiler.close(),
  );
  return client.deploy({ ...terms, compiled: { ...compiled, source, version } });
}
