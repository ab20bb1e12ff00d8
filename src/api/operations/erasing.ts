import { z } from "zod";
import { chatName } from "../../agents/names.ts";
import { strict } from "../../base/strict.ts";
import { checkOwnChat } from "../access.ts";
import { kernelName } from "../arguments.ts";
import { deleteChat } from "../erasing/chat.ts";
import { deleteKernel } from "../erasing/kernel.ts";
import { defineOperation } from "../operation.ts";

export const removeChat = defineOperation({
  name: "chats.delete",
  summary:
    "Cancel a chat's turns, erase it with its kernel, traces and files, and list the memories that came from it",
  http: "DELETE /chats/:chat",
  access: "run",
  isForChats: true,
  args: ["chat"],
  input: strict({ chat: chatName }),
  output: z.object({
    memories: z
      .array(
        z.object({
          id: z.string(),
          space: z.string(),
          text: z
            .string()
            .optional()
            .describe("A token that is bound to an agent gets it only with `show_work`."),
        }),
      )
      .describe("They stay until they are forgotten."),
    triggers: z.array(z.string()).describe("Those that speak in the chat, and will make it again."),
  }),
  async run({ chat: name }, { system, caller, space }) {
    await checkOwnChat(system.store.db, caller, name);
    return deleteChat(system, { space, name });
  },
});

export const removeKernel = defineOperation({
  name: "deleteKernel",
  summary: "Cancel a named kernel's runs, and erase it with its traces and files",
  http: "DELETE /kernels/:kernel",
  access: "run",
  args: ["kernel"],
  input: strict({ kernel: kernelName }),
  run: ({ kernel }, { system, space }) => deleteKernel(system, space, kernel),
});
