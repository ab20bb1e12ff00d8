import { z } from "zod";
import { AnyrtError } from "../../base/errors.ts";
import { FileReference, fileHash } from "../../base/file-reference.ts";
import { MiB } from "../../base/limits.ts";
import { strict } from "../../base/strict.ts";
import { top } from "../../documents/tasks.ts";
import { HostFiles } from "../../effects/files/host-files.ts";
import { MAX_FILE_BYTES } from "../../store/files.ts";
import { meteredStore } from "../../store/metered.ts";
import { tankOf } from "../../work/work.ts";
import { defineOperation } from "../operation.ts";
import { blob, fileName, fileSchema } from "../schemas.ts";

const MAX_PREVIEWED_BYTES = 10 * MiB;

export const upload = defineOperation({
  name: "upload",
  summary: "Store the body as a file",
  http: "POST /files",
  access: "run",
  isForChats: true,
  isInner: true,
  stores: true,
  takes: "*/*",
  maxBodyBytes: "upload",
  input: strict({ content: blob, name: fileName }),
  output: fileSchema,
  run: async ({ content, name }, { system, space }) => ({
    ...(await system.files.keep(space, new File([content], name, { type: content.type }))),
  }),
});

export const download = defineOperation({
  name: "download",
  summary: "Get a file's content",
  http: "GET /files/:hash",
  access: "read",
  isForChats: true,
  isInner: true,
  gives: "blob",
  input: strict({ hash: fileHash }),
  output: blob,
  run: ({ hash }, { system, space }) =>
    system.files.load(space, new FileReference({ hash, name: hash, type: "", size: MAX_FILE_BYTES })),
});

export const previewTable = defineOperation({
  name: "previewTable",
  summary: "Get the first rows of a CSV, a TSV or an xlsx file of up to 10 MiB, as they are written",
  http: "GET /files/:hash/table",
  access: "read",
  countsAsRun: true,
  args: ["hash"],
  input: strict({
    hash: fileHash,
    name: fileName.default("table").describe("The file's, for messages."),
    sheet: z.string().max(200).optional().describe("Absent: the first that is more than a cover."),
  }),
  output: z.object({
    rows: z.array(z.array(z.string())).describe("Up to 11, of up to 30 cells. Long text is cut."),
    rowCount: z.int().describe("Of the whole sheet, with its header. Empty rows and columns are left out."),
    columnCount: z.int(),
    sheet: z.string().optional(),
    sheets: z.array(z.string()),
  }),
  run({ hash, name, sheet }, { system, space, signal }) {
    const work = system.work.begin(space, signal, tankOf(system.config.limits.fuel));
    const files = new HostFiles(meteredStore(system.store, work));
    return work.holding(async (take) => {
      const content = await files.read(
        space,
        new FileReference({ hash, name, type: "", size: MAX_PREVIEWED_BYTES + 1 }),
      );
      if (content.length > MAX_PREVIEWED_BYTES)
        throw new AnyrtError(
          "too_large",
          `A preview takes ${MAX_PREVIEWED_BYTES / MiB} MiB. Download the file instead.`,
        );
      // It is in memory twice, here and on its thread.
      take(2 * content.length);
      return work.run(top, { source: { content, name, type: "" }, sheet });
    });
  },
});
