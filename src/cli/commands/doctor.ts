import type { Command } from "../command.ts";
import type { Finding } from "../doctor/finding.ts";
import type { Invocation } from "../invocation.ts";
import { EXIT, type ExitStatus } from "../output.ts";
import { indented } from "../text.ts";

const LEVEL_CHARS = "warning  ".length;

export function addDoctor(program: Command): void {
  program
    .command("doctor")
    .description("check the home, keys, models and overlays, and name each fix")
    .option("--offline", "call no model; otherwise each is asked for a few tokens")
    .does(doctor);
}

async function doctor(cli: Invocation, { offline = false }: { offline?: boolean }): Promise<ExitStatus> {
  cli.refuseServer();
  const { examine } = await import("../doctor/examine.ts");
  const findings: Finding[] = [];
  for await (const finding of examine(cli, offline)) {
    findings.push(finding);
    if (!cli.json) cli.print(textOf(finding));
  }
  const ok = findings.every(({ level }) => level !== "error");
  cli.confirm({ ok, findings });
  return ok ? EXIT.done : EXIT.failed;
}

function textOf(finding: Finding): string {
  const text = `${finding.check}: ${finding.message}${finding.level === "ok" ? "" : `\nFix: ${finding.fix}`}`;
  return finding.level.padEnd(LEVEL_CHARS) + indented(text, " ".repeat(LEVEL_CHARS)).trimStart();
}
