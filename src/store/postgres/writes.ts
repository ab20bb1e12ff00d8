// Writes take turns by advisory locks, which end with their transaction. A write with lanes locks each, and
// shares the lock of the whole store. A write with none takes that lock alone.

import { setTimeout as sleep } from "node:timers/promises";
import { CompiledQuery } from "kysely";
import pLimit from "p-limit";
import { sha256 } from "../../base/ids.ts";
import { Turnstile } from "../../base/turnstile.ts";
import type { Db, Tx } from "../schema.ts";
import type { Lane, Store } from "../store.ts";
import { unawaited } from "../unawaited.ts";
import { mayHaveCommitted } from "./driver.ts";

const MAX_ATTEMPTS = 8;
const RETRY_MS = 10;
/** A deadlock over rows that lanes have in common, such as blobs, and a key that another lane took first. */
const CONFLICTS = ["40P01", "23505"];

/** At most `atOnce` writes hold a connection, so that reads go on while writes wait for a lock. */
export function writerOn(db: Db, schema: string, atOnce: number): Store["write"] {
  const limit = pLimit(atOnce);
  const turnstile = new Turnstile();
  const keyOf = (name: string): bigint => BigInt(`0x${sha256(`anyrt ${schema} ${name}`).slice(0, 15)}`);

  function locksOf(lanes: Lane[] | undefined): string {
    const whole = `select pg_advisory_xact_lock${lanes ? "_shared" : ""}(${keyOf("")})`;
    return [whole, ...(lanes ?? []).map((lane) => `pg_advisory_xact_lock(${keyOf(lane)})`)].join(", ");
  }

  async function attempts<Result>(work: (tx: Tx) => Promise<Result>, lanes?: Lane[]): Promise<Result> {
    for (let attempt = 1; ; attempt++) {
      let mayRepeat = false;
      try {
        return await db.connection().execute((connection) => {
          mayRepeat = true;
          return connection.transaction().execute(async (tx) => {
            // The locks of lanes go with the first statement of `work`. Other work must not begin without its lock.
            const locks = CompiledQuery.raw(locksOf(lanes));
            await tx.executeQuery(lanes ? unawaited(locks) : locks);
            mayRepeat = lanes !== undefined;
            return work(tx);
          });
        });
      } catch (error) {
        const { code } = Object(error) as { code?: string };
        const mayPass = code === "store_unreachable" || CONFLICTS.includes(code ?? "");
        if (!mayRepeat || !mayPass || mayHaveCommitted(error) || attempt === MAX_ATTEMPTS) throw error;
        await sleep(RETRY_MS * attempt);
      }
    }
  }

  return <Result>(work: (tx: Tx) => Promise<Result>, given?: readonly Lane[]): Promise<Result> => {
    // In one order everywhere, so that these locks never deadlock.
    const lanes = given?.toSorted();
    const write = (): Promise<Result> => limit(() => attempts(work, lanes));
    // Those that would only wait for each other wait here, where they hold no connection.
    const queue = lanes ? lanes.at(-1) : "";
    return queue === undefined ? write() : (turnstile.pass(queue, undefined, write) as Promise<Result>);
  };
}
