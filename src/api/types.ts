// Names for some of what the methods take and give.

import type { Inputs, Outputs } from "./portable/generated.ts";

export type RunsQuery = Inputs["runs"];
export type InterruptAnswer = Omit<Inputs["resolve"], "id" | "waitMs">;
export type AgentSummary = Outputs["agents.list"][number];
export type NewToken = Inputs["tokens.create"];
export type ChatSummary = Outputs["chats.list"][number];
export type ChatPage = Outputs["chats.get"];
export type ChatMessage = ChatPage["messages"][number];
export type ChatPart = ChatMessage["parts"][number];
export type SentMessage = Outputs["chats.send"];
