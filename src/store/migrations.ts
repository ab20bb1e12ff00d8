// The declarations in tables/ say what each format adds. What they cannot say is here.

import { type RawBuilder, type SqlBool, sql } from "kysely";
import { AnyrtError } from "../base/errors.ts";
import { raiseCounter, setCounter } from "./counters.ts";
import { isPostgres } from "./dialect.ts";
import { UNWIPED_COUNTER } from "./erase.ts";
import { createPostgresMatcher } from "./postgres/matcher.ts";
import { type Db, TABLES, type Tx } from "./schema.ts";
import { createTokenTable, stopAutomerge } from "./sqlite/matcher.ts";
import { upgradeTable } from "./tables/create.ts";
import { DAILY_USAGE } from "./tables/usage.ts";

/** The format that this anyrt writes. Raise it for each change to the tables. */
export const FORMAT = 26;

/** Above 0 in a home that was made when only `gc` removed anything. As a row, it goes with every copy of the home. */
export const KEEPS_ALL_COUNTER = "keeps_all";

/** The time before which runs logged nothing that would take their writes back. */
export const UNDO_SINCE_COUNTER = "undo_since";

/** By format. Each runs after that format's declared changes, and a released one never changes. */
const FURTHER_STEPS: Record<number, (tx: Tx, formatAtOpening: number) => Promise<void>> = {
  6: (tx) => (isPostgres(tx) ? createPostgresMatcher(tx) : createTokenTable(tx)),
  async 15(tx, formatAtOpening) {
    if (formatAtOpening > 0) await raiseCounter(tx, KEEPS_ALL_COUNTER);
  },
  16: indexDates,
  async 20(tx) {
    await sql`create index memories_by_seq on objects (space_id, seq) where type = 'agent_memory'`.execute(
      tx,
    );
    if (!isPostgres(tx)) await stopAutomerge(tx);
  },
  async 21(tx, formatAtOpening) {
    if (formatAtOpening > 0) await dropPlainTokens(tx);
    await moveDailyUsage(tx);
    await markOlderAuthority(tx);
    await markSignIns(tx);
    await placeNotifications(tx);
  },
  25: markMishaps,
  async 26(tx, formatAtOpening) {
    if (formatAtOpening > 0) await setCounter(tx, UNDO_SINCE_COUNTER, Date.now());
  },
};

/** Those that a later format drops. */
const FORMER_TABLES = { daily_usage: DAILY_USAGE };

async function markMishaps(tx: Tx): Promise<void> {
  await sql`update runs set mishap = case when result like '%"code":"cancelled"%' then 'stopped' else 'failed' end
    where status = 'error'`.execute(tx);
  await sql`update runs set mishap = 'cell' where kind = 'turn' and mishap is null
    and id in (select parent_id from runs where mishap = 'failed' and kind = 'cell')`.execute(tx);
}

/** Only their bodies named the space and the chat. */
async function placeNotifications(tx: Tx): Promise<void> {
  for (const { seq, body } of await tx.selectFrom("notifications").select(["seq", "body"]).execute()) {
    const { space, chat } = JSON.parse(body) as { space: string; chat: string };
    await tx.updateTable("notifications").set({ space, chat }).where("seq", "=", seq).execute();
  }
}

/** It knew neither the model, nor input from output. */
async function moveDailyUsage(tx: Tx): Promise<void> {
  await sql`insert into usage
    (space, day, agent, model, shard, fuel, firings, input_tokens, output_tokens, cached_tokens, embedded_tokens)
    select space, day, agent, '', 0, fuel, 0, tokens, 0, 0, 0 from daily_usage`.execute(tx);
  await tx.schema.dropTable("daily_usage").execute();
}

/** A secret that has a deployed connector's name is what `anyrt connect` stored for it. */
async function markSignIns(tx: Tx): Promise<void> {
  const { rows } = await sql<{ value: string }>`select value from objects
    where type = 'program' and deleted = 0 and value like '%"connection":%'`.execute(tx);
  for (const { value } of rows) {
    const name: unknown = JSON.parse(value).facts?.connection?.name;
    if (name) await sql`update secrets set is_sign_in = 1 where name = ${name}`.execute(tx);
  }
}

/** They have the words of all that was ever erased. A collection gets its hashed ones when it is next searched. */
async function dropPlainTokens(tx: Tx): Promise<void> {
  if (isPostgres(tx)) await sql`truncate search_tokens`.execute(tx);
  else await sql`insert into search_tokens (search_tokens) values ('delete-all')`.execute(tx);
  await raiseCounter(tx, UNWIPED_COUNTER);
}

/** Tells at once whether a property has both days and times. A query must repeat the condition to the letter. */
async function indexDates(tx: Tx): Promise<void> {
  await tx.schema
    .createIndex("object_values_by_date_form")
    .on("object_values")
    .expression(sql`field, length(text)`)
    .where(sql<SqlBool>`text like '____-__-__%'`)
    .execute();
}

/**
 * A trigger from before the rule on hosts goes on without it. Where a token is bound, a customer may have said "always",
 * made a trigger or picked a model, so those no longer count as the owner's. "home" keeps its triggers and picks.
 */
export async function markOlderAuthority(tx: Tx): Promise<void> {
  const bound = tx.selectFrom("tokens").select("space");
  const customers = bound.where("space", "!=", "home");
  const marked = (column: string, mark: string): RawBuilder<string> =>
    sql`${sql.lit(`{"${mark}":true,`)} || substr(${sql.ref(column)}, 2)`;
  const triggers = tx.updateTable("triggers").where("scope", "!=", "{}");
  await triggers.set({ scope: marked("scope", "trustsAllHosts") }).execute();
  await triggers
    .set({ scope: marked("scope", "isConfined") })
    .where("space", "in", customers)
    .execute();
  const picks = tx.updateTable("settings").where("key", "like", "models.%").where("space", "in", customers);
  await picks.set({ value: marked("value", "isConfined") }).execute();
  await tx.updateTable("approvals").set({ tool: sql`'user ' || tool` }).where("space", "in", bound).execute();
}

async function versionOf(db: Db): Promise<number> {
  const { rows } = await sql<{
    version: number | null;
  }>`select max(version) as version from migrations`.execute(db);
  const version = rows[0]?.version ?? 0;
  if (version <= FORMAT) return version;
  throw new AnyrtError(
    "store_too_new",
    `This home has format ${version}, and this anyrt reads up to ${FORMAT}. Upgrade anyrt.`,
  );
}

export async function isMigrated(db: Db): Promise<boolean> {
  return (await versionOf(db)) === FORMAT;
}

/** One write, so that processes that open a home together migrate it once, and a crash leaves no half. */
export async function migrate(tx: Tx, target: number = FORMAT): Promise<void> {
  await sql`create table if not exists migrations (version integer primary key)`.execute(tx);
  const current = await versionOf(tx);
  for (let format = current + 1; format <= target; format++) {
    for (const [name, table] of Object.entries({ ...TABLES, ...FORMER_TABLES }))
      await upgradeTable(tx, name, table, format);
    await FURTHER_STEPS[format]?.(tx, current);
    await sql`insert into migrations (version) values (${format})`.execute(tx);
  }
}
