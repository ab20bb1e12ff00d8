// What a run carries for the host alone. It is stored with the run, so fields may be added but never changed.

import type { Json } from "../base/codec.ts";
import type { Limits } from "../base/limits.ts";
import type { ReleaseName } from "../catalog/releases.ts";
import type { SyncContext } from "../runs/effects/declaration.ts";
import type { Context } from "./context.ts";

/** On whose behalf a run acts. Its children have the same, and so do the triggers that it registers. */
export type Principal = {
  /** It acts for a customer, and so has the home's secrets and models only as far as the owner offers them. */
  isConfined?: boolean;
  /** The name of the bound token that it began with. */
  token?: string;
  /** Of the stored token that it began with, bound or not. Revoking that token ends it. */
  tokenId?: string;
};

export interface Scope extends Principal {
  chat?: string;
  /** For a sub-agent: the chat at the top, where the user is. */
  topChat?: string;
  /** For a sub-agent: the chats of the sub-agents from the top down to it, each followed by a slash. */
  branch?: string;
  /** For a sub-agent: the tier that takes the place of `codegen`. */
  tier?: "classify" | "vision";
  /** For a sub-agent: the JSON Schema of the data that it must finish with. */
  schema?: Record<string, Json>;
  /** For a turn's cell: the model's call that asked for it. */
  callId?: string;
  /** In place of the `codegen` tier. */
  model?: Record<string, Json>;
  /** Whose authority the run has. Absent: the default agent's, which is all that its working space has. */
  agent?: string;
  /** In place of an agent: it reaches only the host's tools, or only those of the home's MCP servers. */
  only?: "tools" | "gateway";
  /** The model that wrote it has a loop of someone else's, and no chat here. */
  isLent?: boolean;
  /** The run is this app tool of the agent, and has the app's authority. */
  app?: string;
  context: Context;
  /** How many more levels of sub-agents there may be. */
  depth?: number;
  /** For the whole tree of runs. */
  tokens?: number;
  /** Over the configured limits, for each cell and app. */
  cell?: Partial<Limits>;
  /** Absent: as configured. */
  approveWrites?: boolean;
  /** A model wrote the run's code, or the prompt that led to it, in this chat or lent kernel. Absent: a person or an application did. */
  writtenIn?: string;
  /** Its trigger is older than the rule that a model's code asks before it reaches a new host. */
  trustsAllHosts?: boolean;
  /** The staged release that it tries, in place of that overlay's live one. */
  trial?: ReleaseName;
  /** In a forked chat: the chats that are other versions of it. */
  versions?: string[];
}

export function principalOf({ isConfined, token, tokenId }: Principal): Principal {
  return {
    ...(isConfined && { isConfined }),
    ...(token !== undefined && { token }),
    ...(tokenId !== undefined && { tokenId }),
  };
}

export function readScope({ scope }: Pick<SyncContext, "scope">): Scope {
  return { context: {}, ...scope };
}

export function storedScope(scope: Scope): Record<string, Json> {
  return JSON.parse(JSON.stringify(scope)) as Record<string, Json>;
}

/** Its input is filled in already, so it needs no context. */
export function scopeOfApp(scope: Scope, app: string): Record<string, Json> {
  return storedScope({ ...scope, app, context: {} });
}
