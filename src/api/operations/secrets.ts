// The secrets of the working space that the call names, or else the home's. No operation gives back a value.

import { z } from "zod";
import { AnyrtError } from "../../base/errors.ts";
import { shown, strict } from "../../base/strict.ts";
import { ensureWorkingSpace } from "../../spaces/working.ts";
import { EVERY_SPACE, share, unshare } from "../../store/secrets/shares.ts";
import { type Secrets, secretName, secretSchema } from "../../store/secrets.ts";
import { credentialArrived } from "../callbacks.ts";
import { type Call, defineOperation } from "../operation.ts";
import { time } from "../schemas.ts";

const sharing = strict({
  name: secretName,
  space: z.string().describe(`A working space, or "${EVERY_SPACE}" for every one.`),
});

function secretsFor({ system: { secrets }, caller: { only } }: Call): Secrets {
  return only === undefined ? secrets : secrets.of({ space: only, reach: "none" });
}

/** On a working space's handle, the name would seem to mean that space's own secret. */
function requireHome({ caller: { only } }: Call): void {
  if (only === undefined) return;
  const message = `Only the home's secrets are shared, and this call is in ${shown(only)}. Make it in no working space.`;
  throw new AnyrtError("forbidden", message);
}

export const listSecrets = defineOperation({
  name: "secrets.list",
  summary: "List the names and hosts of the home's secrets, or of the named working space's own",
  http: "GET /secrets",
  access: "admin",
  output: z.array(
    z.object({
      name: z.string(),
      hosts: z.array(z.string()),
      updatedAt: time,
      sharedWith: z.array(z.string()).optional(),
    }),
  ),
  run: (_, call) => secretsFor(call).list(),
});

export const setSecret = defineOperation({
  name: "secrets.set",
  summary:
    "Store or replace a secret, which then goes to its hosts (HOST, HOST:PORT or *.HOST) and nowhere else",
  http: "PUT /secrets/:name",
  access: "admin",
  args: ["name", "value"],
  input: strict(secretSchema.shape),
  async run(secret, call) {
    await secretsFor(call).set(secret);
    if (call.caller.only !== undefined) await credentialArrived(call.system, call.caller.only, secret.name);
  },
});

export const setSecretHosts = defineOperation({
  name: "secrets.setHosts",
  summary: "Replace a secret's hosts, and keep its value. A bound token can only take hosts away",
  http: "PUT /secrets/:name/hosts",
  access: "admin",
  args: ["name", "hosts"],
  input: strict({ name: secretName, hosts: secretSchema.shape.hosts }),
  run: ({ name, hosts }, call) => secretsFor(call).setHosts(name, hosts, call.caller.isOwner),
});

export const removeSecret = defineOperation({
  name: "secrets.remove",
  summary: "Remove a secret",
  http: "DELETE /secrets/:name",
  access: "admin",
  args: ["name"],
  input: strict({ name: secretName }),
  run: ({ name }, call) => secretsFor(call).remove(name),
});

export const shareSecret = defineOperation({
  name: "secrets.share",
  summary: "Let the confined cells of a working space use one of the home's secrets",
  http: "PUT /secrets/:name/shares/:space",
  access: "owner",
  args: ["name", "space"],
  input: sharing,
  async run(given, call) {
    requireHome(call);
    if (given.space !== EVERY_SPACE) await ensureWorkingSpace(call.system.store, given.space);
    await share(call.system.store, given);
  },
});

export const unshareSecret = defineOperation({
  name: "secrets.unshare",
  summary: "Take back a share",
  http: "DELETE /secrets/:name/shares/:space",
  access: "owner",
  args: ["name", "space"],
  input: sharing,
  run(given, call) {
    requireHome(call);
    return unshare(call.system.store, given);
  },
});
