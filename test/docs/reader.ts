// Follows a page as its reader would: in an empty folder, with the built package installed and on the path.
// Each address that a page names is replaced by a server of the test's own.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, chmodSync, mkdirSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { transform } from "esbuild";
import { onTestFinished } from "vitest";
import { tempFolder } from "../support/folders.ts";
import { NODE_FLAGS } from "../support/node-flags.ts";
import { databaseUrl, hasPostgres } from "../support/postgres.ts";
import { scriptedModel, serve } from "../support/scripted-model.ts";
import { root, type Step } from "./pages.ts";
import { exampleService, type Script } from "./stand-ins.ts";

const SERVER = "http://127.0.0.1:7411";
const LOCAL_MODEL = "http://localhost:11434/v1";
const SERVICE = "api.example.com";
const SETTINGS = "~/.anyrt/anyrt.yaml";

export async function openReader(steps: Step[], script: Script) {
  const { folder, env } = install();
  const model = await scriptedModel(script);
  const service = new URL(await serve(exampleService));
  let server: Promise<string> | undefined;

  function append(path: string, text: string) {
    const file = join(folder, path.replace("~/", ""));
    mkdirSync(dirname(file), { recursive: true });
    appendFileSync(file, text);
  }

  async function withStandIns(code: string) {
    if (code.includes(SERVER)) server ??= startServer(folder, env);
    return code
      .replaceAll(SERVER, (await server) ?? SERVER)
      .replaceAll(LOCAL_MODEL, model.baseUrl)
      .replaceAll(`https://${SERVICE}`, service.origin)
      .replaceAll(SERVICE, service.host);
  }

  async function run(file: string, args: string[], cwd = folder) {
    const { stdout } = await promisify(execFile)(file, args, { cwd, env });
    return stdout === "" || stdout.endsWith("\n") ? stdout : `${stdout}\n`;
  }

  /** Gives what the step prints. */
  async function follow(step: Step): Promise<string> {
    const code = await withStandIns(step.code);
    switch (step.kind) {
      case "file":
        append(step.path, code);
        return "";
      case "command":
        return run("sh", ["-c", code], code.startsWith("npm run") ? root : folder);
      case "program": {
        const program = await transform(code, { loader: "ts" });
        return run(process.execPath, [...NODE_FLAGS, "--input-type=module", "-e", program.code]);
      }
      case "cell": {
        const { output } = JSON.parse(await run("anyrt", ["--json", "cell", "-e", code]));
        return output.map((line: string) => `${line}\n`).join("");
      }
    }
  }

  append(SETTINGS, `network: { allow: ["${service.host}"] }\n`);
  const setsModel = steps.some((step) => step.kind === "file" && step.code.includes(LOCAL_MODEL));
  if (!setsModel) append(SETTINGS, `models: ${JSON.stringify(model.config.models)}\n`);
  return { follow, model };
}

/** anyrt is linked into the reader's folder, and the project's other packages into its parent. */
function install() {
  const main = join(root, "dist/cli/main.js");
  const command = `"${process.execPath}" ${NODE_FLAGS.join(" ")} "${main}"`;
  const parent = tempFolder({ "bin/anyrt": `#!/bin/sh\nexec ${command} "$@"\n` });
  const folder = join(parent, "reader");
  chmodSync(join(parent, "bin/anyrt"), 0o755);
  mkdirSync(join(folder, "node_modules"), { recursive: true });
  symlinkSync(root, join(folder, "node_modules/anyrt"));
  symlinkSync(join(root, "node_modules"), join(parent, "node_modules"));
  const env = {
    PATH: [join(parent, "bin"), join(root, "node_modules/.bin"), process.env.PATH].join(delimiter),
    HOME: folder,
    TZ: "UTC",
    ANYRT_TOKEN: "the-token-of-the-owner",
    DATABASE_URL: hasPostgres ? databaseUrl() : undefined,
    npm_config_update_notifier: "false",
  };
  return { folder, env };
}

async function startServer(cwd: string, env: NodeJS.ProcessEnv): Promise<string> {
  const child = spawn("anyrt", ["serve", "--json", "--port", "0", "--log-level", "error"], {
    cwd,
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const closed = once(child, "close");
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await closed;
  });
  for await (const line of createInterface(child.stdout)) return JSON.parse(line).url;
  throw new Error("anyrt serve ended before it listened.");
}
