import type { StoredSecret } from "../store/secrets.ts";
import { shellWord } from "./text.ts";

/** The command that replaces a secret whose value is lost. */
export function settingAgain({ name, hosts, space, isSignIn }: StoredSecret): string {
  const flags = hosts.length > 0 ? hosts.flatMap((host) => ["--host", host]) : ["--no-host"];
  const command = isSignIn ? ["connect", name] : ["secrets", "set", name, ...flags];
  return ["anyrt", ...command, ...(space === undefined ? [] : ["--space", space])].map(shellWord).join(" ");
}
