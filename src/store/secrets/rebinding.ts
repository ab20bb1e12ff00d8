// Other hosts for a stored value. Whoever adds a host of their own can read the value there.

import { AnyrtError } from "../../base/errors.ts";
import { hostsOf, isSignIn, nameOf, opened, type SecretRow, sealedRow } from "./rows.ts";

/** Without `mayWiden`, hosts can only be taken away. */
export function rebound(row: SecretRow, hosts: string[], mayWiden: boolean, key: Buffer): SecretRow {
  const name = nameOf(row);
  if (isSignIn(row))
    throw new AnyrtError("secret_forbidden", `"${name}" is a sign-in, which goes only to its own service.`);
  const added = hosts.filter((host) => !hostsOf(row).includes(host));
  if (added.length > 0 && !mayWiden) {
    const message = `Only the owner can send "${name}" to ${added.join(", ")} without its value. Give the value again.`;
    throw new AnyrtError("secret_forbidden", message);
  }
  const value = opened(row, key);
  if (value === undefined)
    throw new AnyrtError("secret_unreadable", `"${name}" was stored with another key. Give its value again.`);
  return sealedRow({ name, space: row.space ?? undefined, value, hosts }, undefined, key);
}
