import { decode, encode } from "../../base/codec.ts";
import { type Catalog, openCatalog } from "../../catalog/catalog.ts";
import { WORKING_SPACE } from "../../catalog/entries.ts";
import type { Outcome } from "../../kernel/protocol.ts";
import { parseSpec } from "../../language/program/spec.ts";
import type { LinkedProgram, UseAnswer, UseRequest } from "../../language/script.ts";
import { ensureSpace } from "../../spaces/spaces.ts";
import { openSqlite } from "../../store/sqlite/open.ts";
import type { Work } from "../../work/work.ts";
import type { Broker } from "../effects/broker.ts";
import type { FollowOptions, RecordedRun } from "../executing/follow.ts";
import type { Call } from "../trace/records.ts";
import type { PendingEffect } from "../trace/run-state.ts";

const USE = "catalog.use";
const TARGET = "edited";

type RecordedCall = Call & { payload?: string };

/**
 * Answers the synchronous effects of a replay against edited sources. Edited code may ask other things than
 * the trace holds, and those are answered by this process: they only read code, or format text.
 */
export class EditedPrograms {
  wasUsed = false;
  /** By `name@vN`. */
  private readonly edited: Map<string, LinkedProgram>;
  private readonly broker: Broker;
  /** The latest recorded answers, by question, and the latest recorded programs, by id. */
  private readonly answers = new Map<string, Outcome>();
  private readonly programs = new Map<string, LinkedProgram>();
  private version = "";

  private constructor(edited: Map<string, LinkedProgram>, broker: Broker) {
    this.edited = edited;
    this.broker = broker;
  }

  /** Rejects as a deploy of the folder would. */
  static async from(folder: string, broker: Broker): Promise<EditedPrograms> {
    const store = await openSqlite(":memory:");
    let catalog: Catalog | undefined;
    try {
      catalog = await openCatalog(store, { overlayOrder: [] });
      const [{ compileSource, requireContent }, { publish }] = await Promise.all([
        import("../../catalog/source.ts"),
        import("../../catalog/publish.ts"),
      ]);
      const source = await compileSource(folder, catalog.compile, { readme: true });
      requireContent(folder, source);
      const programs = source.entries.filter(({ type }) => type === "program");
      await store.write(async (tx) => publish(tx, (await ensureSpace(tx, TARGET, "overlay")).id, programs));
      const edited = new Map<string, LinkedProgram>();
      for (const { name } of programs) {
        const { program } = await catalog.link(WORKING_SPACE, { spec: `${TARGET}:${name}` });
        edited.set(name, program as LinkedProgram);
      }
      return new EditedPrograms(edited, broker);
    } finally {
      await catalog?.close();
      await store.close();
    }
  }

  answersFor({ space, plan }: RecordedRun, work: Work): FollowOptions["answer"] {
    const live = (call: PendingEffect): Promise<Outcome> =>
      this.broker.answer(call, { space, plan }, work.free());
    return (recorded) => {
      for (const call of recorded) this.learn(call);
      return async (call) =>
        call.name === USE ? this.link(call, space, live) : (this.answers.get(keyOf(call)) ?? live(call));
    };
  }

  private learn({ name, payload, answer }: RecordedCall): void {
    this.answers.set(keyOf({ name, input: payload }), answer);
    if (name !== USE || "error" in answer) return;
    const { version, id, program } = decode(answer.value) as UseAnswer;
    this.version = version;
    if (program) this.programs.set(id, program);
  }

  private async link(
    call: PendingEffect,
    workingSpace: string,
    live: (call: PendingEffect) => Promise<Outcome>,
  ): Promise<Outcome> {
    const { spec, from, known } = decode(call.input) as UseRequest;
    const anew = (): Promise<Outcome> => live({ name: USE, input: encode({ spec, from }) });
    const outcome = this.answers.get(keyOf(call)) ?? (await anew());
    const name = spec.slice(spec.indexOf(":") + 1);
    const edited = this.edited.get(name);
    if ("error" in outcome && !edited) return outcome;

    // A program that only the folder has belongs to the space that asks for it.
    const { id, program }: Omit<UseAnswer, "version"> =
      "error" in outcome
        ? { id: `${parseSpec(spec)?.alias ?? from ?? workingSpace}:${name}` }
        : (decode(outcome.value) as UseAnswer);
    const { version } = this;
    if (known === version) return { value: encode({ version, id }) };
    this.wasUsed ||= edited !== undefined;
    const linked = edited
      ? { ...edited, id, space: id.slice(0, id.indexOf(":")) }
      : (program ?? this.programs.get(id));
    return linked ? { value: encode({ version, id, program: linked }) } : anew();
  }
}

function keyOf({ name, input }: PendingEffect): string {
  if (name !== USE) return `${name} ${input}`;
  const { spec, from } = decode(input) as UseRequest;
  return JSON.stringify([spec, from]);
}
