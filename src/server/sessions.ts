// The token that `anyrt serve` prints may lie in a log, so it ends with its process. A browser exchanges it for a
// session, which is printed nowhere and outlasts a restart. A server that was given its token takes no session, so that
// a change of that token signs everyone out.

import { z } from "zod";
import { newSecret, ownerToken, type TokenSummary } from "../api/tokens.ts";
import { sha256 } from "../base/ids.ts";
import { DAY_MS } from "../base/local-time.ts";
import type { Db } from "../store/schema.ts";
import { bearerOf, type HttpContext, type Route, type Service } from "./route.ts";

const SESSION_DAYS = 30;

export async function findSession(db: Db, secret: string): Promise<TokenSummary | undefined> {
  const sessions = db.selectFrom("sessions").select("expires_at").where("expires_at", ">", Date.now());
  const row = await sessions.where("hash", "=", sha256(secret)).executeTakeFirst();
  return row && { ...ownerToken(), expiresAt: new Date(row.expires_at).toISOString() };
}

export function sessionRoutes({ system: { store }, printedHash }: Service): Route[] {
  const hashOf = (context: HttpContext): string => sha256(bearerOf(context) ?? "");
  return [
    {
      method: "POST",
      path: "/sessions",
      summary: `Exchange the token that the server printed for one that lasts ${SESSION_DAYS} days. Any other gets none`,
      access: "owner",
      output: z.object({ token: z.string().optional() }),
      async handle(context) {
        if (hashOf(context) !== printedHash) return context.json({});
        const token = newSecret();
        await store.write(async (tx) => {
          await tx.deleteFrom("sessions").where("expires_at", "<=", Date.now()).execute();
          const session = { hash: sha256(token), expires_at: Date.now() + SESSION_DAYS * DAY_MS };
          await tx.insertInto("sessions").values(session).execute();
        });
        return context.json({ token });
      },
    },
    {
      method: "DELETE",
      path: "/sessions/current",
      summary: "End the caller's session, if it has one",
      access: "owner",
      async handle(context) {
        await store.write((tx) => tx.deleteFrom("sessions").where("hash", "=", hashOf(context)).execute());
        return context.body(null, 204);
      },
    },
    {
      method: "DELETE",
      path: "/sessions",
      summary: "End the session of every browser",
      access: "owner",
      async handle(context) {
        await store.write((tx) => tx.deleteFrom("sessions").execute());
        return context.body(null, 204);
      },
    },
  ];
}
