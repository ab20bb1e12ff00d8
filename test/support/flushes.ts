import { readdirSync, readFileSync, statSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";

/** Gives what a power cut is sure to leave in a folder that is empty now: the names and the text that were flushed. */
export async function watchFlushes(root: string): Promise<() => Record<string, string>> {
  const texts = new Map<number, string>();
  const listings = new Map<number, [name: string, inode: number][]>();
  const inodeOf = (path: string) => statSync(path).ino;
  const any = await open(root);
  await any.close();
  const { sync } = any;
  const spy = vi.spyOn(Object.getPrototypeOf(any), "sync").mockImplementation(async function (this: unknown) {
    const handle = this as FileHandle;
    const stats = await handle.stat();
    const all = ["", ...readdirSync(root, { recursive: true, encoding: "utf8" })];
    const name = all.find((each) => inodeOf(join(root, each)) === stats.ino);
    if (name !== undefined) {
      const path = join(root, name);
      if (stats.isDirectory()) {
        listings.set(
          stats.ino,
          readdirSync(path).map((each) => [each, inodeOf(join(path, each))]),
        );
      } else {
        // Only a draft counts: under its own name, a file could be seen empty before its flush.
        texts.set(stats.ino, /\.anyrt_\w+$/.test(name) ? readFileSync(path, "utf8") : "");
      }
    }
    return sync.call(handle);
  });
  onTestFinished(() => spy.mockRestore());
  const filesOf = (path: string, inode: number): [string, string][] =>
    listings.get(inode)?.flatMap(([name, inner]) => filesOf(join(path, name), inner)) ??
    (path.startsWith(".") || path === "" ? [] : [[path, texts.get(inode) ?? ""]]);
  return () => Object.fromEntries(filesOf("", inodeOf(root)));
}
