/**
 * See and choose this working space's models and web search provider.
 *
 * Keys, servers and limits are the owner's. A key can only be named, never read or set.
 */
export const __any_tool__ = true;
export const __any_listing__ = "summary";

export type Tier = "codegen" | "classify" | "vision" | "embedding";

export interface Model {
  provider: "anthropic" | "openai" | "google" | "openai-compatible";
  model: string;
  /** It must be one that the owner has configured for this provider. */
  baseUrl?: string;
  contextWindow?: number;
  maxOutputTokens?: number;
  reasoningEffort?: "none" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max";
  /** The name of a stored secret that is bound to this model's server. */
  apiKeySecret?: string;
}

export interface Setting {
  key: string;
  /** What is in effect. A chat tier that is not set has the value of `codegen`. */
  value: Model | string | null;
  source: "turn" | "config@v1" | "application" | "anyrt.yaml" | "environment" | "secrets" | null;
}

/**
 * List every setting, with its value and where that comes from.
 * @span getter
 */
export async function list(): Promise<Setting[]> {
  return effect("config.list");
}

/**
 * Get the value in effect for a key, such as "models.codegen".
 * @span getter
 */
export async function get(key: string): Promise<Model | string | null> {
  return effect("config.get", { key });
}

/**
 * Set a key; `null` goes back to the owner's value.
 *
 * "webSearch.provider" takes "searxng", "anthropic", "openai", "google", or one of the last three as "provider/name".
 * @span mutator
 */
export async function set(key: string, value: string | Model | null): Promise<Setting> {
  return effect("config.set", { key, value });
}

/**
 * Choose a tier's model, as "provider/name"; `null` goes back to the owner's.
 *
 * It holds from the next model call on, and in later chats. `codegen` is the model that runs the chat itself.
 * @span mutator
 */
export async function set_model(tier: Tier, model: string | Model | null): Promise<Setting> {
  return effect("config.set", { key: `models.${tier}`, value: model });
}
