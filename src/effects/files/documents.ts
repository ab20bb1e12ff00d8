// Behind documents@v1. Making a file counts as a read, since storing content changes nothing.

import { z } from "zod";
import { Encoded } from "../../base/codec.ts";
import { AnyrtError } from "../../base/errors.ts";
import { safeName } from "../../base/file-names.ts";
import { type FileReference, fileSchema } from "../../base/file-reference.ts";
import { MiB } from "../../base/limits.ts";
import { shown, strict } from "../../base/strict.ts";
import { chartOptions, readOptions, tableOptions } from "../../documents/options.ts";
import * as tasks from "../../documents/tasks.ts";
import type { Packed } from "../../documents/zip.ts";
import { defineEffect, type Effect, type EffectContext } from "../effect.ts";
import { HostFiles } from "./host-files.ts";

/** Of the files of one call. Each is in memory twice, here and on its thread. */
const MAX_INPUT_BYTES = 100 * MiB;
const MAX_FILES = 10_000;
const MAX_NOTES = 12;
const MAX_NOTE_CHARS = 600;

const url = z.string().optional();
const name = z.string().min(1);
const files = z.array(fileSchema, "expected a list of Files").max(MAX_FILES);

/** What one call has of the host. */
class Job {
  readonly context: EffectContext;
  private readonly take: (bytes: number) => void;
  private readonly files: HostFiles;

  constructor(context: EffectContext, take: (bytes: number) => void) {
    this.context = context;
    this.take = take;
    this.files = new HostFiles(context.store);
  }

  async load(files: FileReference[]): Promise<(Packed & { type: string })[]> {
    const bytes = files.reduce((sum, { size }) => sum + size, 0);
    if (bytes > MAX_INPUT_BYTES)
      throw new AnyrtError(
        "too_large",
        `One call takes ${MAX_INPUT_BYTES / MiB} MiB of files. Ask for smaller ones.`,
      );
    this.take(2 * bytes);
    const loaded = [];
    for (const file of files)
      loaded.push({
        name: file.name,
        type: file.type,
        content: await this.files.read(this.context.space, file),
      });
    return loaded;
  }

  async source(file: FileReference): Promise<Packed & { type: string }> {
    return (await this.load([file]))[0] as Packed & { type: string };
  }

  /** Its type follows from its name. */
  keep({ name, content }: Packed): Promise<FileReference> {
    this.take(content.length);
    return this.files.put(this.context.space, content, { name, type: "" });
  }

  make(given: string, ending: string, content: Uint8Array): Promise<FileReference> {
    const name = given.toLowerCase().endsWith(ending) ? given : given + ending;
    return this.keep({ name: safeName(name), content });
  }

  /** The digest repeats them, since a cell that looks only at the rows would hide them. */
  tell(about: string, notes: string[]): void {
    const more = notes.length > MAX_NOTES ? [`${notes.length - MAX_NOTES} more are in its notes.`] : [];
    for (const text of [...notes.slice(0, MAX_NOTES), ...more])
      this.context.note(`${shown(about)}: ${text.slice(0, MAX_NOTE_CHARS)}`.toWellFormed());
  }
}

function documentEffect<Input>(
  method: string,
  input: z.ZodType<Input>,
  subject: (input: Input) => string,
  run: (input: Input, job: Job) => Promise<unknown>,
): Effect {
  return defineEffect({
    name: `documents.${method}`,
    class: "read",
    cost: "metered",
    input,
    label: (given) => `${method} ${shown(subject(given))}`,
    run: (given, context) => context.work.holding((take) => run(given, new Job(context, take))),
  });
}

function reading<Options extends { encoding?: string }>(
  method: string,
  options: z.ZodType<Options>,
  task: typeof tasks.read | typeof tasks.table,
): Effect {
  const input = strict({ file: fileSchema, url, options });
  return documentEffect(
    method,
    input,
    ({ file }) => file.name,
    async ({ file, url, options }, job) => {
      const source = { ...(await job.source(file)), url, encoding: options.encoding };
      const { text, notes } = await job.context.work.run(task, {
        source,
        options,
        maxChars: job.context.limits.valueBytes,
      });
      job.tell(file.name, notes);
      return new Encoded(text);
    },
  );
}

export function documentEffects(): Effect[] {
  const nameOf = (input: { name: string }): string => input.name;
  return [
    reading("read", readOptions, tasks.read),
    reading("read_table", tableOptions, tasks.table),
    documentEffect("write_xlsx", strict({ name, json: z.string() }), nameOf, async ({ name, json }, job) => {
      const { work, timezone } = job.context;
      return job.make(name, ".xlsx", await work.run(tasks.xlsx, { json, timezone }));
    }),
    documentEffect(
      "write_docx",
      strict({ name, markdown: z.string(), images: files }),
      nameOf,
      async (input, job) => {
        const content = await job.context.work.run(tasks.docx, {
          ...input,
          images: await job.load(input.images),
        });
        return job.make(input.name, ".docx", content);
      },
    ),
    documentEffect("zip", strict({ name, files }), nameOf, async ({ name, files }, job) =>
      job.make(name, ".zip", await job.context.work.run(tasks.zip, await job.load(files))),
    ),
    documentEffect(
      "unzip",
      strict({ file: fileSchema }),
      ({ file }) => file.name,
      async ({ file }, job) => {
        const kept: FileReference[] = [];
        for (const one of await job.context.work.run(tasks.unzip, await job.source(file)))
          kept.push(await job.keep(one));
        return kept;
      },
    ),
    documentEffect(
      "chart",
      strict({ json: z.string(), options: chartOptions }),
      ({ options }) => options.name ?? "chart",
      async ({ json, options: { name = "chart", ...given } }, job) => {
        const { work, timezone } = job.context;
        const options = { ...given, format: given.format ?? (/\.svg$/i.test(name) ? "svg" : "png") } as const;
        const { content, notes } = await work.run(tasks.chart, { json, options, timezone });
        job.tell(name, notes);
        return job.make(name, `.${options.format}`, content);
      },
    ),
  ];
}
