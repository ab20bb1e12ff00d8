// The accounts that a working space has connected. No operation gives back a token.

import { z } from "zod";
import { AnyrtError } from "../../base/errors.ts";
import { choices, shown, strict } from "../../base/strict.ts";
import { finishSignIn } from "../callbacks.ts";
import { type Call, defineOperation } from "../operation.ts";
import { time } from "../schemas.ts";

const nameSchema = z.string().describe("A connector's name, or `mcp.NAME` for an MCP server.");

const signInSchema = z.object({
  name: nameSchema,
  kind: z.enum(["connector", "mcp"]),
  updatedAt: time,
  isExpired: z.boolean().describe("The service has ended it, so the next call waits for a new sign-in."),
});

async function signInsOf({ system, space }: Call): Promise<z.output<typeof signInSchema>[]> {
  const own = system.secrets.of({ space, reach: "none" });
  const kinds = new Map((await system.signIns.connections()).map(({ secret, kind }) => [secret, kind]));
  const signIns = [];
  for (const { name, updatedAt } of await own.list()) {
    const renewal = (await own.renewable(name))?.renewal;
    // One whose connector or server is gone can still be dropped.
    const kind = kinds.get(name) ?? (renewal && (name.startsWith("mcp.") ? "mcp" : "connector"));
    const isExpired = !renewal?.hidden.refreshToken && (renewal?.expiresAt ?? Infinity) <= Date.now();
    if (kind) signIns.push({ name, kind, updatedAt, isExpired });
  }
  return signIns;
}

export const list = defineOperation({
  name: "signIns.list",
  summary: "List the connectors and MCP servers that this working space has its own credential for",
  http: "GET /sign-ins",
  access: "read",
  isForChats: true,
  output: z.array(signInSchema),
  run: (_, call) => signInsOf(call),
});

export const remove = defineOperation({
  name: "signIns.remove",
  summary:
    "Drop one of this working space's sign-ins. It stays valid at the service until it is revoked there",
  http: "DELETE /sign-ins/:name",
  access: "run",
  isForChats: true,
  args: ["name"],
  input: strict({ name: nameSchema }),
  async run({ name }, call) {
    const { system, space } = call;
    const names = (await signInsOf(call)).map((signIn) => signIn.name);
    if (!names.includes(name)) {
      const message = `This working space has no sign-in ${shown(name)}. It has: ${choices(name, names)}.`;
      throw new AnyrtError("unknown_sign_in", message);
    }
    await system.secrets.of({ space, reach: "none" }).remove(name);
    await system.mcp.forget(name, space);
  },
});

export const finish = defineOperation({
  name: "signIns.finish",
  summary:
    "Finish a sign-in with the address that the browser came back to. A working space finishes only its own",
  http: "POST /sign-ins",
  access: "run",
  isForChats: true,
  args: ["url"],
  input: strict({ url: z.string().max(20_000).describe("The whole address, or its path and query.") }),
  output: z.object({
    name: nameSchema,
    workspace: z.string(),
    runIds: z.array(z.string()).describe("The runs that waited for it, and now go on in the background."),
  }),
  run: ({ url }, { system, caller }) => finishSignIn(system, url, caller.only),
});
