import { z } from "zod";
import type { Agents } from "../../agents/agents.ts";
import { findBinding } from "../../agents/binding.ts";
import { chatName } from "../../agents/names.ts";
import { stagedIn } from "../../agents/trials.ts";
import { askSchema, type TurnResult } from "../../agents/turn.ts";
import { AnyrtError } from "../../base/errors.ts";
import { derivedId } from "../../base/ids.ts";
import { shown, strict } from "../../base/strict.ts";
import { allowedBinding, checkModel, principalFor } from "../access.ts";
import { defineOperation } from "../operation.ts";
import { agentId, resultSchema, runningSchema, waitMs } from "../schemas.ts";
import { readTurns, turnReportSchema } from "../turn-reports.ts";

const message = { ...askSchema.shape, agent_id: agentId };

export const ask = defineOperation({
  name: "ask",
  summary: "Run one turn of a chat, after those that are under way in it",
  http: "POST /turns",
  access: "run",
  isForChats: true,
  waits: "start",
  hasValues: true,
  args: ["text"],
  input: strict({
    ...message,
    tools: z.array(z.string()).max(5000).optional().describe("The client tools that the caller will answer."),
    waitMs,
  }),
  output: resultSchema as z.ZodType<TurnResult>,
  async run({ waitMs, tools, agent_id, ...given }, { system, caller, space, driver }) {
    const options = { ...given, ...allowedBinding(caller, { ...given, agent_id }) };
    checkModel(caller, options);
    const trial = options.staged === undefined ? undefined : await stagedIn(system.store.db, options.staged);
    await checkClientTools(await system.agents.at(trial), space, { ...options, tools });
    return driver.start((fixed) => {
      // A request that is sent again must name the same new chat.
      const chat = options.chat ?? (fixed.id && derivedId("chat", fixed.id));
      return system.turns.ask(space, { ...options, chat }, { ...fixed, scope: principalFor(caller) });
    }, waitMs) as Promise<TurnResult>;
  },
});

export const send = defineOperation({
  name: "chats.send",
  summary: "Send a message, which joins the turn under way or starts one, and return once it is stored",
  http: "POST /chats/:chat/messages",
  access: "run",
  isForChats: true,
  hasValues: true,
  args: ["chat", "text"],
  input: strict({
    ...message,
    chat: chatName,
    key: z
      .string()
      .min(1)
      .max(200)
      .optional()
      .describe("Makes it safe to send again: the same text with the same key is stored once."),
  }),
  output: runningSchema.extend({
    chat: z.string(),
    joined: z.boolean().describe("The message joined a turn that was under way."),
  }),
  async run({ agent_id, key, ...given }, { system, caller, space, background }) {
    const options = { ...given, ...allowedBinding(caller, { ...given, agent_id }) };
    checkModel(caller, options);
    const after = await system.events.head();
    const { runId, chat, joined } = await background.launch(() =>
      system.turns.send(space, options, { isBackground: true, key, principal: principalFor(caller) }),
    );
    return { status: "running" as const, runId, after, chat, joined };
  },
});

export const reports = defineOperation({
  name: "chats.turns",
  summary: "Get turns with their tokens and their cells. One that is no longer kept is left out",
  http: "GET /turns",
  access: "read",
  args: ["ids"],
  input: strict({ ids: z.array(z.string()).max(200).describe("The `runId` of each one's messages.") }),
  output: z.array(turnReportSchema),
  run: ({ ids }, { system, space }) => readTurns(system.store.db, space, ids),
});

/** A handler for a tool that no agent of the chat declares would never be called, and nothing would say why. */
async function checkClientTools(
  agents: Agents,
  space: string,
  { chat, agent, tools = [] }: { chat?: string; agent?: string; tools?: string[] },
): Promise<void> {
  if (tools.length === 0) return;
  const { db } = agents.parts.store;
  const top = agent ?? (chat === undefined ? chat : (await findBinding(db, { space, name: chat }))?.agent);
  const missing = new Set(tools);
  const reached = new Set(top === undefined ? [] : [top]);
  for (const name of reached) {
    // A sub-agent may not have been added yet.
    const loaded = name === top ? await agents.load(name) : await agents.load(name).catch(() => undefined);
    for (const entry of loaded?.definition.tools ?? []) {
      if (entry.type === "client") missing.delete(entry.name);
      if (entry.type === "agent") reached.add(entry.agent.name);
    }
  }
  const [first] = missing;
  if (first === undefined) return;
  const cause = `${top ?? "The default agent"} declares no client tool ${shown(first)}.`;
  throw new AnyrtError(
    "invalid_argument",
    `${cause} Put it under "tools" in agents.add(), and name that agent.`,
  );
}
