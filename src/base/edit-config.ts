// Changes to a home's anyrt.yaml. The file's comments and other settings stay.

import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { type Document, isScalar, isSeq, parseDocument } from "yaml";
import { type Config, loadConfig } from "./config.ts";
import { replaceFile } from "./flush.ts";
import { hostOrAll } from "./hosts.ts";
import { decodeUtf8 } from "./text.ts";

export type HostList = "allow" | "trusted";

/** What the file alone says. It throws if the file has faults, and such a file is not written over. */
export function storedConfig(home: string): Promise<Config> {
  return loadConfig(join(home, "anyrt.yaml"));
}

/** Sets keys of one section, and removes those that are `undefined`. */
export async function editConfig(
  home: string,
  section: keyof Config,
  entries: Record<string, unknown>,
): Promise<void> {
  await rewrite(home, section, (document) => {
    for (const [key, value] of Object.entries(entries)) {
      if (value === undefined) document.deleteIn([section, key]);
      else document.setIn([section, key], document.createNode(value));
    }
  });
}

/** A host that stays keeps its spelling and its comment. */
export async function editHosts(home: string, list: HostList, hosts: string[]): Promise<void> {
  await rewrite(home, "network", (document) => {
    const written = document.getIn(["network", list], true);
    if (!isSeq(written)) return document.setIn(["network", list], document.createNode(hosts));
    const olds = written.items.filter(isScalar);
    written.items = hosts.map(
      (host) =>
        olds.find(({ value }) => hostOrAll.safeParse(value).data === host) ?? document.createNode(host),
    );
  });
}

async function rewrite(
  home: string,
  section: keyof Config,
  change: (document: Document) => void,
): Promise<void> {
  const file = join(home, "anyrt.yaml");
  await storedConfig(home);
  const text = existsSync(file) ? (decodeUtf8(await readFile(file)) ?? "") : "";
  const document = parseDocument(text.replace(/\r\n?/g, "\n"));
  if (document.toJS() === null) document.contents = null;
  if (!document.get(section)) document.set(section, document.createNode({}));
  change(document);
  // It may hold the keys of an MCP server.
  await replaceFile(file, document.toString({ lineWidth: 0 }), 0o600);
}
