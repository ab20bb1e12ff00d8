// Loads SQLite. The build copies the binaries of @photostructure/sqlite into dist/, since that package has an install
// script and asks for Node 22, while its binaries need only Node-API 8.

import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import type * as Sqlite from "@photostructure/sqlite";
import { AnyrtError, messageOf } from "../../base/errors.ts";
import { builtFile, missingFile } from "../../base/paths.ts";

export type Binding = Pick<typeof Sqlite, "DatabaseSync" | "backup">;

const PACKAGE = "@photostructure/sqlite";

const FIX = `Install anyrt again. If that does not help, use PostgreSQL, or install ${PACKAGE}@2 beside anyrt and let its script compile it.`;

let loaded: Binding | undefined;

export function binding(): Binding {
  loaded ??= loadBinding(builtFile("sqlite/"));
  return loaded;
}

/** Where no binary in `folder` loads, the package itself serves, if the user has installed and so compiled it. */
export function loadBinding(folder: URL, load: (id: string) => unknown = createRequire(folder)): Binding {
  const platform = `${process.platform}-${process.arch}`;
  const names = [`${platform}.node`, `${platform}-musl.node`];
  if (existsSync("/etc/alpine-release")) names.reverse();
  const files = names.map((name) => fileURLToPath(new URL(name, folder))).filter((file) => existsSync(file));
  const failures: unknown[] = [];
  for (const id of [...files, PACKAGE]) {
    try {
      return load(id) as Binding;
    } catch (error) {
      failures.push(error);
    }
  }
  const [cause] = failures;
  if (!existsSync(folder)) throw missingFile("SQLite driver", cause);
  const reason = files.length > 0 ? messageOf(cause).replace(/\.$/, "") : `anyrt has none for ${platform}`;
  const message = `The SQLite driver's binary does not load (${reason}). The home is unharmed. ${FIX}`;
  throw new AnyrtError("driver_unavailable", message, { cause });
}
