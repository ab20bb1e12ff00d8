import { FileReference, fileHash } from "../../base/file-reference.ts";
import { strict } from "../../base/strict.ts";
import { MAX_FILE_BYTES } from "../../store/files.ts";
import { defineOperation } from "../operation.ts";
import { blob, fileName, fileSchema } from "../schemas.ts";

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
