// The folder that an export writes to.

import { lstatSync, mkdirSync, renameSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { AnyrtError } from "../../base/errors.ts";
import { flushFile, flushFolder } from "../../base/flush.ts";
import { randomId } from "../../base/ids.ts";
import type { DiskFile, Item } from "./listing.ts";

export class Destination {
  private readonly root: string;
  private readonly home: string;
  /** By path. A folder's name may be spelt on the disk with decomposed accents. */
  private readonly folders = new Map<string, string>();
  /** The folders whose names have changed since the last flush. */
  private readonly unflushed = new Set<string>();

  constructor(root: string, home: string, items: Item[]) {
    this.root = root;
    this.home = home;
    for (const { location } of items) {
      const folder = dirname(location);
      this.folders.set(relative(root, folder).split(sep).join("/").normalize(), folder);
    }
  }

  /** A file is written whole or not at all, in a power cut too. Without `existing`, none is replaced. */
  async write(
    path: string,
    content: string | Uint8Array,
    modifiedAt: Date,
    existing?: Pick<DiskFile, "location">,
  ): Promise<void> {
    const parts = path.split("/");
    const name = parts.pop() as string;
    const location = existing?.location ?? join(this.folder(parts), name);
    const draft = join(dirname(location), `.${randomId("anyrt")}`);
    const mode = existing && lstatSync(location).mode & 0o777;
    try {
      writeFileSync(draft, content, { flag: "wx", mode });
      if (!existing) utimesSync(draft, modifiedAt, modifiedAt);
      await flushFile(draft);
      if (!existing && lstatSync(location, { throwIfNoEntry: false })) {
        throw new AnyrtError("unwritable_file", `Something else is at ${path}. Move it away.`);
      }
      renameSync(draft, location);
    } catch (error) {
      rmSync(draft, { force: true });
      throw error;
    }
    this.unflushed.add(dirname(location));
  }

  remove(files: DiskFile[]): void {
    for (const { location } of files) {
      rmSync(location);
      this.unflushed.add(dirname(location));
    }
  }

  /** Call it before the ledger is written: an import would take a file that a power cut undid for an edit. */
  async flush(): Promise<void> {
    await Promise.all(Array.from(this.unflushed, flushFolder));
    this.unflushed.clear();
  }

  /** Makes it, and never goes through a link. */
  private folder(parts: string[]): string {
    if (parts.length === 0) return this.root;
    const path = parts.join("/");
    const known = this.folders.get(path);
    if (known) return known;
    const location = join(this.folder(parts.slice(0, -1)), parts.at(-1) as string);
    const stats = lstatSync(location, { throwIfNoEntry: false });
    if (!stats) {
      mkdirSync(location);
      this.unflushed.add(dirname(location));
    } else if (!stats.isDirectory() || location === this.home) {
      throw new AnyrtError("unwritable_file", `${path} is a link, a file or the home. Move it away.`);
    }
    this.folders.set(path, location);
    return location;
  }
}
