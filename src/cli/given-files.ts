// Saves what a run has passed to `show`.

import { mkdir, readFile, stat, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { TurnValue } from "../agents/turn.ts";
import type { Api } from "../api/portable/api.ts";
import { AnyrtError, messageOf } from "../base/errors.ts";
import { numbered, safeName } from "../base/file-names.ts";
import type { StoredFile } from "../base/file-reference.ts";
import type { RunResult } from "../runs/results/result.ts";
import type { Invocation } from "./invocation.ts";

export function filesOfTurn(result: RunResult): StoredFile[] | undefined {
  return result.status === "ok" ? (result.value as TurnValue).files : undefined;
}

/** Gives each file its `path`, for `--json`. Standard output stays the answer alone, so `log` tells a person. */
export async function saveFiles(
  cli: Invocation,
  workspace: Pick<Api, "file">,
  files: StoredFile[] = [],
  log: (text: string) => void = (text) => cli.log(text),
): Promise<void> {
  const { out } = cli.flags;
  const folder = resolve(out === undefined ? join(cli.homeFolder(), "files") : cli.path(out));
  for (const file of files) {
    const content = Buffer.from(await (await workspace.file(file)).arrayBuffer());
    const path = await save(folder, safeName(file.name), content, out === undefined).catch(
      (error: unknown) => {
        const fix = "It stays with its chat or kernel. Give another folder with --out.";
        throw new AnyrtError(
          "not_saved",
          `"${safeName(file.name)}" cannot be saved: ${messageOf(error)}. ${fix}`,
        );
      },
    );
    Object.assign(file, { path });
    log(`Saved ${path}`);
  }
}

/** Never over another file, nor through a link. The same content is not saved twice. */
async function save(folder: string, name: string, content: Buffer, isPrivate: boolean): Promise<string> {
  await mkdir(folder, { recursive: true, mode: isPrivate ? 0o700 : undefined });
  for (let copy = 1; ; copy++) {
    const path = join(folder, numbered(name, copy));
    try {
      await writeFile(path, content, { flag: "wx" });
      return path;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    }
    const there = await stat(path).catch(() => undefined);
    if (there?.isFile() && there.size === content.length && content.equals(await readFile(path))) return path;
  }
}
