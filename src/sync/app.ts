// The serving side. It keeps nothing about a peer, so any request may be repeated.

import { type Context, Hono } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { z } from "zod";
import { AnyrtError, messageOf } from "../base/errors.ts";
import { shown } from "../base/strict.ts";
import { MAX_FILE_BYTES, readFile } from "../store/files.ts";
import type { Tx } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import { checkMark, marker } from "./epochs.ts";
import { headOf, readPage } from "./feed.ts";
import { missingFiles, receiveFile } from "./files.ts";
import {
  filesSchema,
  MAX_MESSAGE_BYTES,
  MAX_PAGE_BYTES,
  PROTOCOL,
  PROTOCOL_HEADER,
  parseMessage,
  pullSchema,
  pushSchema,
  readBody,
  segmentOf,
} from "./protocol.ts";
import { receive } from "./receive.ts";
import { type Grant, grantOf } from "./tokens.ts";

const STATUS: Record<string, ContentfulStatusCode> = {
  invalid_message: 400,
  other_protocol: 400,
  unauthorized: 401,
  read_only: 403,
  unknown_file: 404,
  not_found: 404,
  history_changed: 409,
  too_large: 413,
  invalid_update: 422,
};

type SyncEnv = { Variables: { grant: Grant } };

/** Mount it at `/sync`, ahead of any other check of tokens: it takes those of `createToken`, and no others. */
export function syncApp({ store }: { store: Store }): Hono<SyncEnv> {
  const app = new Hono<SyncEnv>();
  const markHead = marker();

  app.use("/:space/*", async (context, next) => {
    context.header(PROTOCOL_HEADER, PROTOCOL);
    context.header("cache-control", "no-store");
    context.set("grant", await admit(store, context));
    const [name] = Object.keys(context.req.query());
    if (name !== undefined)
      throw new AnyrtError("invalid_message", `A space's URL takes no query. Leave ${shown(name)} out.`);
    await next();
  });

  app.get("/:space", (context) => {
    const { space, access } = context.var.grant;
    return context.json({ role: space.role, access });
  });

  app.post("/:space/pull", async (context) => {
    const spaceId = context.var.grant.space.id;
    const { round, mark, after } = await bodyOf(context, pullSchema, MAX_MESSAGE_BYTES);
    // Most pulls find nothing, and should take no lock.
    if (mark && (await headOf(store.db, spaceId)) <= after.atomic) {
      await checkMark(store.db, spaceId, mark);
      return context.json({ updates: [], files: [], next: after, more: false, mark });
    }
    const page = await store.write(async (tx) => {
      await checkMark(tx, spaceId, mark);
      return {
        ...(await readPage(tx, { spaceId, after, origin: round })),
        mark: await markHead(tx, spaceId),
      };
    });
    return context.json(page);
  });

  app.post("/:space/push", async (context) => {
    const spaceId = writable(context.var.grant);
    const { round, mark, updates } = await bodyOf(context, pushSchema, MAX_PAGE_BYTES);
    // Updates that build on a lost history would be refused for that, and the peer would not learn to start again.
    await checkMark(store.db, spaceId, mark);
    let receipt: object = {};
    const commit = (write: (tx: Tx) => Promise<void>): Promise<void> =>
      store.write(async (tx) => {
        await checkMark(tx, spaceId, mark);
        await write(tx);
        receipt = { mark: await markHead(tx, spaceId) };
      });
    await receive(store, { spaceId, updates, origin: round, commit });
    return context.json(receipt);
  });

  app.post("/:space/missing", async (context) => {
    const spaceId = writable(context.var.grant);
    const { files } = await bodyOf(context, filesSchema, MAX_MESSAGE_BYTES);
    return context.json({ files: await missingFiles(store.db, spaceId, files) });
  });

  app.get("/:space/files/:hash", async (context) => {
    const hash = context.req.param("hash");
    if ((await missingFiles(store.db, context.var.grant.space.id, [hash])).length > 0) {
      throw new AnyrtError("unknown_file", "No object of this space has that file any more. Sync again.");
    }
    const content = (await readFile(store.db, { hash, name: hash })) as Uint8Array<ArrayBuffer>;
    return context.body(content, 200, { "content-type": "application/octet-stream" });
  });

  app.put("/:space/files/:hash", async (context) => {
    const spaceId = writable(context.var.grant);
    const content = await readBody(context.req.raw, MAX_FILE_BYTES);
    await receiveFile(store, spaceId, context.req.param("hash"), content);
    return context.body(null, 204);
  });

  app.all("/:space/*", () => {
    throw new AnyrtError("not_found", "A space's URL ends with its name, as in /sync/team.");
  });

  return app.onError((error, context) => {
    const status = error instanceof AnyrtError ? STATUS[error.code] : undefined;
    if (status === 401) context.header("www-authenticate", "Bearer");
    if (status)
      return context.json({ error: { code: (error as AnyrtError).code, message: error.message } }, status);
    // The cause may name this home's files, so only its owner is told.
    if (!context.req.raw.signal.aborted) {
      process.emitWarning(`${context.req.path} failed: ${messageOf(error)}`, "AnyrtWarning");
    }
    return context.json(
      { error: { code: "internal", message: "The server failed. Its log says why." } },
      500,
    );
  });
}

async function admit(store: Store, { req }: Context): Promise<Grant> {
  const [, token = ""] = /^Bearer (\S+)$/i.exec(req.header("authorization") ?? "") ?? [];
  const grant = await grantOf(store, token);
  if (!grant) {
    const fix = 'The space\'s owner makes one with "anyrt space share".';
    throw new AnyrtError("unauthorized", `The token is unknown or was revoked. ${fix}`);
  }
  const segment = segmentOf(grant.space.name);
  if (req.param("space") !== segment) {
    throw new AnyrtError("unauthorized", `The token is for the space whose URL ends in /${segment}.`);
  }
  const version = req.header(PROTOCOL_HEADER);
  if (version === PROTOCOL) return grant;
  const message = `The server speaks sync ${PROTOCOL}, and the request ${shown(version ?? "none")}.`;
  throw new AnyrtError("other_protocol", `${message} Upgrade anyrt on the older machine.`);
}

function writable({ space, access }: Grant): string {
  if (access === "write") return space.id;
  throw new AnyrtError(
    "read_only",
    'The token is read-only. Ask for one made with "anyrt space share --write".',
  );
}

async function bodyOf<Schema extends z.ZodType>(
  context: Context,
  schema: Schema,
  maxBytes: number,
): Promise<z.output<Schema>> {
  return parseMessage(schema, await readBody(context.req.raw, maxBytes));
}
