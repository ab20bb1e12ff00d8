// Makes a choice ready to call: its server, its key, its headers and its sizes.

import { LRUCache } from "lru-cache";
import { type ModelConfig, modelSchema } from "../../base/config.ts";
import { AnyrtError } from "../../base/errors.ts";
import type { Env } from "../../base/home.ts";
import { withEnv, withSecrets } from "../../base/references.ts";
import { type Choice, type Owner, shownEntry } from "./choice.ts";
import { howToSetKey, locateKey, readKey } from "./keys.ts";
import { type Key, type Learned, type Model, PROVIDER_FACTS, type Provider } from "./providers.ts";

const MAX_KNOWN_MODELS = 100;

/** What has been learned of each model, by its server and name. */
export type Lessons = LRUCache<string, Learned>;

export function newLessons(): Lessons {
  return new LRUCache({ max: MAX_KNOWN_MODELS });
}

/** Throws, saying what to set, if the choice cannot be called. */
export async function toModel(choice: Choice | undefined, owner: Owner, lessons?: Lessons): Promise<Model> {
  if (!choice) throw noModel();
  const { entry, advice, object } = choice;
  const { provider, model: id, reasoningEffort, providerOptions } = entry;
  const name = `${shownEntry(choice).provider}/${id}`;
  const server = object ? { baseUrl: "", headers: entry.headers ?? {} } : await serverOf(choice, name, owner);
  const learned = lessons?.get(`${server.baseUrl} ${id}`) ?? { refused: new Set<string>() };
  lessons?.set(`${server.baseUrl} ${id}`, learned);
  const { timeoutMs = PROVIDER_FACTS[provider].timeoutMs } = entry;
  const settings = { reasoningEffort, providerOptions, timeoutMs, ...sizesOf(entry, learned) };
  return { provider, id, name, ...server, ...settings, object, learned, advice };
}

/** `undefined` for a provider that has no server of its own, and was given none. */
export function addressOf(
  { provider, baseUrl }: Pick<ModelConfig, "provider" | "baseUrl">,
  env: Env,
): string | undefined {
  const usual = PROVIDER_FACTS[provider].baseUrl;
  const own = baseUrl ?? serverFromEnv(provider, env);
  return own ? withApiPath(own, usual) : usual;
}

/** Where the entry's key is, if it has one. */
export async function keySourceOf(entry: ModelConfig, owner: Owner): Promise<Omit<Key, "value"> | undefined> {
  const address = addressOf(entry, owner.env);
  return address === undefined ? undefined : locateKey(owner, entry, address);
}

function sizesOf(entry: ModelConfig, learned: Learned): Pick<Model, "contextWindow" | "maxOutputTokens"> {
  const facts = PROVIDER_FACTS[entry.provider];
  const known = [entry.contextWindow, learned.contextWindow].flatMap((tokens) => tokens ?? []);
  const contextWindow = known.length > 0 ? Math.min(...known) : facts.contextWindow;
  const maxOutputTokens = entry.maxOutputTokens
    ? Math.min(entry.maxOutputTokens, Math.floor(contextWindow / 2))
    : Math.min(facts.maxOutputTokens, Math.floor(contextWindow / 4));
  return { contextWindow, maxOutputTokens };
}

async function serverOf(
  { entry, source, advice }: Choice,
  name: string,
  owner: Owner,
): Promise<Pick<Model, "baseUrl" | "key" | "headers">> {
  const facts = PROVIDER_FACTS[entry.provider];
  if (source === "config@v1") requireOwnersServer(entry, owner);
  requireOwnOptions(entry, name);
  const baseUrl = addressOf(entry, owner.env);
  if (!baseUrl) {
    throw new AnyrtError(
      "no_model",
      `${name} needs its server's address. Pass --base-url, or set its baseUrl in anyrt.yaml.`,
    );
  }
  const key = await readKey(owner, entry, baseUrl);
  if (!key && (entry.apiKeyEnv || baseUrl === facts.baseUrl)) {
    const message = `${name} needs a key. ${howToSetKey(entry, baseUrl)}`;
    throw new AnyrtError("missing_key", advice ? `${message} ${advice}` : message);
  }
  // The variable is about the key beside it, and not about one that a working space has stored.
  const workspace = key?.place === "variable" && owner.env.ANTHROPIC_WORKSPACE_ID?.trim();
  const usual = entry.provider === "anthropic" && workspace && { "anthropic-workspace-id": workspace };
  return { baseUrl, key, headers: { ...usual, ...(await headersOf(entry, name, baseUrl, owner)) } };
}

async function headersOf(
  { headers = {} }: ModelConfig,
  name: string,
  baseUrl: string,
  { env, secrets }: Owner,
): Promise<Record<string, string>> {
  const written = Object.entries(headers).map(([key, text]) => [key.toLowerCase(), withEnv(text, env, name)]);
  const filled = await withSecrets(Object.fromEntries(written), (secret) =>
    secrets.reveal(secret, new URL(baseUrl)),
  );
  for (const [key, value] of Object.entries(filled)) {
    filled[key] = value.trim();
    if (!/[^\x20-\x7e]/.test(filled[key])) continue;
    throw new AnyrtError("invalid_config", `The header ${key} of ${name} must be ASCII, on one line.`);
  }
  return filled;
}

/** A provider passes over the options that are under another's name. */
function requireOwnOptions({ provider, providerOptions = {} }: ModelConfig, name: string): void {
  const own = provider === "openai-compatible" ? [provider, "openaiCompatible"] : [provider];
  const foreign = Object.keys(providerOptions).find((key) => !own.includes(key));
  if (foreign === undefined) return;
  const message = `${name} does not read providerOptions.${foreign}. Put its options under "${provider}".`;
  throw new AnyrtError("invalid_config", message);
}

/** Checked at each call too, since the owner may have removed the server after it was picked. */
function requireOwnersServer({ provider, baseUrl }: ModelConfig, { config }: Owner): void {
  const entries = Object.values(config.models);
  if (!baseUrl || entries.some((entry) => entry.provider === provider && entry.baseUrl === baseUrl)) return;
  throw new AnyrtError(
    "not_allowed",
    `anyrt.yaml has no ${provider} model at ${baseUrl}, and only the owner can add a server. ` +
      "Pick a model without a baseUrl, or undo a pick with set_model(tier, null) of config@v1.",
  );
}

function serverFromEnv(provider: Provider, env: Env): string | undefined {
  const variable = PROVIDER_FACTS[provider].baseUrlVariable;
  const url = variable && env[variable]?.trim();
  if (!url) return undefined;
  if (modelSchema.shape.baseUrl.safeParse(url).success) return url;
  throw new AnyrtError(
    "invalid_config",
    `${variable} must be an http or https URL with no password or query.`,
  );
}

/** The makers' own clients take a bare origin and add the API's version, so people write it that way. */
function withApiPath(url: string, usual: string | undefined): string {
  const { origin, pathname } = new URL(url);
  return origin + (pathname === "/" && usual ? new URL(usual).pathname : pathname.replace(/\/+$/, ""));
}

function noModel(): AnyrtError {
  return new AnyrtError(
    "no_model",
    "No model is set up. Set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, in the environment or with " +
      '"anyrt secrets set". For a local server, pass ' +
      "--model openai-compatible/NAME --base-url URL, or set models.codegen in anyrt.yaml.",
  );
}
