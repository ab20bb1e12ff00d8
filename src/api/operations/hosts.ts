// The hosts that may be reached: by the whole home, and without approval in one working space.

import { z } from "zod";
import { parseArgument } from "../../base/arguments.ts";
import { editHosts, type HostList, storedConfig } from "../../base/edit-config.ts";
import { AnyrtError } from "../../base/errors.ts";
import { hostOrAll, hostPattern } from "../../base/hosts.ts";
import { strict } from "../../base/strict.ts";
import { distrustHost, trustedHostsOf, trustHost } from "../../runs/waiting/trusted-hosts.ts";
import type { System } from "../../runtime.ts";
import { requireStaff } from "../access.ts";
import { defineOperation } from "../operation.ts";
import { changeSettings } from "../settings-change.ts";

const listed = strict({
  list: z.enum(["allow", "trusted"]).describe("The setting, under `network`."),
  host: hostOrAll,
});

/** An approval names the host as a URL does, which leaves out the usual port. */
const oneHost = strict({
  host: hostPattern
    .refine((host) => !host.startsWith("*"), "expected one host. Only network.trusted takes a *")
    .transform((host) => host.replace(/:(80|443)$/, "")),
});

function changeList(system: System, list: HostList, change: (hosts: string[]) => string[]): Promise<void> {
  return changeSettings(system, async (folder) => {
    if (folder && system.settings.isOverridden(list)) {
      const message = `The application gives network.${list} in its option "config". Change it there.`;
      throw new AnyrtError("invalid_argument", message);
    }
    const hosts = change((folder ? await storedConfig(folder) : system.config).network[list]);
    if (folder) await editHosts(folder, list, hosts);
    system.settings.setHosts(list, hosts);
  });
}

export const network = defineOperation({
  name: "network.list",
  summary: "List the private hosts that may be reached, and the public ones that need no approval",
  http: "GET /network",
  access: "owner",
  output: z.object({ allow: z.array(z.string()), trusted: z.array(z.string()) }),
  run: (_, { system: { config } }) => ({
    allow: [...config.network.allow],
    trusted: [...config.network.trusted],
  }),
});

export const addToNetwork = defineOperation({
  name: "network.add",
  summary: "Add a host to network.allow or network.trusted: in anyrt.yaml, and at once in this process",
  http: "POST /network/:list",
  access: "owner",
  args: ["list", "host"],
  input: listed,
  run({ list, host }, { system }) {
    if (list === "allow") parseArgument("host", strict({ host: hostPattern }), { host });
    return changeList(system, list, (hosts) => [...new Set([...hosts, host])]);
  },
});

export const removeFromNetwork = defineOperation({
  name: "network.remove",
  summary: "Take a host out of network.allow or network.trusted",
  http: "DELETE /network/:list",
  access: "owner",
  args: ["list", "host"],
  input: listed,
  run: ({ list, host }, { system }) =>
    changeList(system, list, (hosts) => {
      if (hosts.includes(host)) return hosts.filter((each) => each !== host);
      throw new AnyrtError("unknown_host", `network.${list} has no entry ${host}.`);
    }),
});

export const trusted = defineOperation({
  name: "trustedHosts.list",
  summary: "List the hosts that staff have approved for the whole working space",
  http: "GET /trusted-hosts",
  access: "read",
  output: z.array(z.string()),
  run: (_, { system, space }) => trustedHostsOf(system.store.db, space),
});

export const trust = defineOperation({
  name: "trustedHosts.add",
  summary: "Approve a public host for the whole working space, as staff",
  http: "POST /trusted-hosts",
  access: "run",
  args: ["host"],
  input: oneHost,
  run({ host }, { system, caller, space }) {
    requireStaff(caller);
    return trustHost(system.store, { space, host }, { token: caller.token.name });
  },
});

export const distrust = defineOperation({
  name: "trustedHosts.remove",
  summary: "Take back such an approval, as staff. One that was given for a single chat stays",
  http: "DELETE /trusted-hosts",
  access: "run",
  args: ["host"],
  input: strict({ host: z.string().max(300).describe("As it is listed.") }),
  run({ host }, { system, caller, space }) {
    requireStaff(caller);
    return distrustHost(system.store, { space, host });
  },
});
