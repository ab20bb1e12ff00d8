// What a run and those below it asked for, with inputs and outcomes still as wire text.

import { readScope, type Scope } from "../../agents/scope.ts";
import type { Outcome } from "../../kernel/protocol.ts";
import { readRecords } from "../../runs/stored/records.ts";
import { childrenOf, getRun, type RunRow, withPlan } from "../../runs/table.ts";
import { type EffectClass, type Plan, scopeOf } from "../../runs/trace/records.ts";
import type { Db } from "../../store/schema.ts";

export interface Asked {
  name: string;
  input?: string;
  /** Absent: it was cut off. */
  outcome?: Outcome;
  /** Absent: it was refused before it could begin. */
  class?: EffectClass;
  hasChild?: boolean;
}

export interface Traced {
  row: RunRow;
  plan: Plan;
  scope: Scope;
  effects: Asked[];
  /** The methods of programs that were called, as `alias:name@vN.method`. */
  methods: string[];
}

/** Each run comes before its children, and those in the order in which they began. */
export async function treeOf(db: Db, runId: string): Promise<Traced[]> {
  const tree = [await traced(db, await getRun(db, runId))];
  const children = (await childrenOf(db, runId)).sort((a, b) => a.started_at - b.started_at);
  for (const { id } of children) tree.push(...(await treeOf(db, id)));
  return tree;
}

async function traced(db: Db, row: RunRow): Promise<Traced> {
  const { plan } = await withPlan(db, row);
  const run: Traced = { row, plan, scope: readScope({ scope: scopeOf(plan) }), effects: [], methods: [] };
  const byNumber = new Map<number, Asked>();
  for (const record of await readRecords(db, row.id)) {
    if (record.type === "outcome") {
      const ended = { outcome: record.outcome, class: record.class, hasChild: record.child !== undefined };
      Object.assign(byNumber.get(record.n) ?? {}, ended);
    }
    for (const event of record.type === "step" ? record.events : []) {
      if (event.type === "open") run.methods.push(event.name);
      if (event.type !== "effect" && event.type !== "call") continue;
      const asked: Asked = { name: event.name, input: event.payload };
      if (event.type === "call") Object.assign(asked, { outcome: event.answer, class: "read" });
      else byNumber.set(event.n, asked);
      run.effects.push(asked);
    }
  }
  return run;
}
