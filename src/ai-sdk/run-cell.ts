import { jsonSchema, type ModelMessage, type Tool } from "ai";
import { isImage, MAX_MEDIA_BYTES, type StoredFile } from "../base/file-reference.ts";
import { CODE_MEANING } from "../catalog/tools-prompt.ts";
import type { RunResult } from "../runs/results/result.ts";
import {
  type GivenFile,
  isFollowUp,
  type RunCellInput,
  type RunCellOutput,
  runCellInput,
  untoldDenials,
} from "./calls.ts";
import type { Answers, Cells } from "./cells.ts";
import { type ExecutionOptions, HAS_TOOL_APPROVAL, type Requests } from "./requests.ts";

const WHILE_SUSPENDED = "A later cell cancels this one, if it is still waiting then.";

type ShownImage = NonNullable<RunCellOutput["images"]>[number];

/** The model is told of `code` alone. */
const inputSchema = jsonSchema<RunCellInput>(
  {
    type: "object",
    properties: { code: { type: "string", description: CODE_MEANING } },
    required: ["code"],
    additionalProperties: false,
  },
  {
    validate(value) {
      const { data, error } = runCellInput.safeParse(value);
      return error ? { success: false, error } : { success: true, value: data };
    },
  },
);

export function runCellTool(cells: Cells, requests: Requests): Tool<RunCellInput, RunCellOutput> {
  /** The steps that have begun a cell. The calls of one step are all given the same array of messages. */
  const begun = new WeakSet<ModelMessage[]>();

  async function run(input: RunCellInput, options: ExecutionOptions): Promise<RunResult> {
    const { toolCallId, messages } = options;
    const request = requests.of(options);
    if (isFollowUp(toolCallId) && input.resumes) {
      return cells.answer(request, input.resumes.runId, answersOf(input, messages));
    }
    // A cell from an earlier reply gives way, since the model or the user has moved on.
    const cancelsSuspended = !begun.has(messages);
    begun.add(messages);
    return cells.run(request, { code: input.code, cancelsSuspended });
  }

  return {
    description:
      "Run TypeScript in your kernel, which keeps its variables. Returns its output, value or error.",
    inputSchema,
    needsApproval: ({ approval }, { toolCallId }) => isFollowUp(toolCallId) && approval !== undefined,
    async execute(input, options) {
      const result = await run(input, options);
      const { status, digest, runId } = result;
      return {
        status,
        runId,
        digest: status === "suspended" ? `${digest}\n\n${WHILE_SUSPENDED}` : digest,
        ...(result.files && (await contentsOf(result.files, cells))),
      };
    },
    toModelOutput({ output: { status, digest, images } }) {
      if (!images) return { type: status === "error" ? "error-text" : "text", value: digest };
      return { type: "content", value: [{ type: "text", text: digest }, ...images.map(imagePart)] };
    },
  };
}

async function contentsOf(
  shown: StoredFile[],
  cells: Cells,
): Promise<Pick<RunCellOutput, "files" | "images">> {
  const [files, images]: [GivenFile[], ShownImage[]] = [[], []];
  let room = MAX_MEDIA_BYTES;
  for (const stored of shown) {
    const { name: filename, type: mediaType, size } = stored;
    const fits = size <= room;
    const data = fits || isImage(stored) ? await cells.base64Of(stored) : "";
    if (fits) room -= size;
    if (isImage(stored)) images.push({ mediaType, data });
    files.push({
      type: "file",
      filename,
      mediaType,
      ...(fits && { url: `data:${mediaType};base64,${data}` }),
      stored,
    });
  }
  return images.length > 0 ? { files, images } : { files };
}

/** Version 7 warns of the form that version 6 needs. */
function imagePart({ mediaType, data }: ShownImage): ShownImage & { type: "image-data" } {
  if (!HAS_TOOL_APPROVAL) return { type: "image-data", mediaType, data };
  return { type: "file", mediaType, data: { type: "data", data } } as never;
}

/** An approval counts only when the AI SDK executes its call, having checked its signature. */
function answersOf({ approval }: RunCellInput, messages: ModelMessage[]): Answers {
  if (approval) return new Map([[approval.id, { approved: true }]]);
  return new Map(
    untoldDenials(messages).map(({ call, reason }) => [call.approval?.id ?? "", { approved: false, reason }]),
  );
}
