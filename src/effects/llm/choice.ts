// Which model answers, and with which key. Guest code may pick a model and name a secret, which goes only where it is
// bound to. Only the owner names servers and variables.

import { z } from "zod";
import { type Config, type ModelConfig, modelSchema, PROVIDERS, type Tier } from "../../base/config.ts";
import { AnyrtError } from "../../base/errors.ts";
import type { Env } from "../../base/home.ts";
import type { Db } from "../../store/schema.ts";
import { readSetting } from "../../store/settings.ts";
import type { EffectContext } from "../effect.ts";
import { secretsOf } from "../secrets.ts";
import { howToSetKey, type KeySources, locateKey, readKey } from "./keys.ts";
import { isOffered, nameOf } from "./offered.ts";
import { type Model, PROVIDER_FACTS, type Provider } from "./providers.ts";

/** What the owner has set up. */
export interface Owner extends KeySources {
  config: Config;
}

/** What `config@v1` may store. Google puts the name in a URL's path, so it must not climb out of it. */
export const pickSchema = modelSchema.omit({ apiKeyEnv: true }).extend({
  model: z.string().regex(/^(?!.*\.\.)[\w/@][\w.:@/+-]{0,199}$/, "expected a model's name"),
});

/** What the caller of a turn may put in its scope, as `model`. It speaks for the owner. */
export const overrideSchema = modelSchema.omit({ apiKeyEnv: true, apiKeySecret: true }).partial();

export interface Choice {
  entry: ModelConfig;
  source: "turn" | "config@v1" | "anyrt.yaml" | "environment" | "secrets";
  /** How to take back a stored pick. If it is the chat's own model and fails, only the user can. */
  advice?: string;
}

export function splitModelName(name: string): { provider: Provider; model: string } {
  const provider = PROVIDERS.find((known) => name.startsWith(`${known}/`));
  const model = name.slice(name.indexOf("/") + 1);
  if (provider && model) return { provider, model };
  throw new AnyrtError(
    "invalid_argument",
    `"${name}" does not name a model. Write PROVIDER/NAME, where PROVIDER is one of ${PROVIDERS.join(", ")}.`,
  );
}

/** The first of: the turn's override, the working space's setting, anyrt.yaml, a provider that has a key. */
export async function choose(
  db: Db,
  owner: Owner,
  { space, scope }: Pick<EffectContext, "space" | "scope">,
  tier: Tier,
): Promise<Choice | undefined> {
  const { tier: instead, ...rest } = scope;
  if (tier === "codegen" && instead) return choose(db, owner, { space, scope: rest }, instead as Tier);
  const override = tier === "codegen" && scope.model ? overrideSchema.parse(scope.model) : undefined;
  if (override) {
    // Never over a stored pick: guest code could then choose whose key goes to the override's server.
    const base = override.provider ? {} : (await ownersChoice(db, owner, tier))?.entry;
    const entry = modelSchema.safeParse({
      ...base,
      apiKeyEnv: undefined,
      apiKeySecret: undefined,
      ...override,
    });
    return entry.success ? { entry: withOwnersServer(entry.data, owner), source: "turn" } : undefined;
  }
  const { pick, isConfined = scope.isConfined } = await storedPick(db, space, tier);
  // The owner may have withdrawn the offer since.
  if (pick && (!isConfined || isOffered(pick, await offeredModels(db, owner)))) {
    const advice = `A cell picked this model, and this cell undoes that: use("config@v1").set_model("${tier}", null)`;
    return { entry: withOwnersServer(pick, owner), source: "config@v1", advice };
  }
  // A working space's own key chooses the provider only if the home has none.
  const choice =
    (await ownersChoice(db, owner, tier)) ?? (await ownersChoice(db, inRun(owner, { space, scope }), tier));
  if (choice || tier === "codegen" || tier === "embedding") return choice;
  return choose(db, owner, { space, scope: rest }, "codegen");
}

/** `isConfined`: a confined run made it, so it is held to the owner's offer whoever uses it. */
export async function storedPick(
  db: Db,
  space: string,
  tier: Tier,
): Promise<{ pick?: z.output<typeof pickSchema>; isConfined?: true }> {
  const stored = (await readSetting(db, space, `models.${tier}`)) as { isConfined?: true } | undefined;
  if (!stored) return {};
  const { isConfined, ...pick } = stored;
  return { pick: pickSchema.parse(pick), isConfined };
}

/** With the run's own keys before the home's. */
export function inRun(owner: Owner, run: Pick<EffectContext, "space" | "scope">): Owner {
  return { ...owner, secrets: secretsOf(owner.secrets, run) };
}

/** As PROVIDER/NAME. */
export async function offeredModels(db: Db, owner: Owner): Promise<string[]> {
  const chat = await ownersChoice(db, owner, "codegen");
  const entries = [...Object.values(owner.config.models), ...(chat ? [chat.entry] : [])];
  return [...new Set([...entries.map(nameOf), ...owner.config.offeredModels])];
}

async function ownersChoice(db: Db, owner: Owner, tier: Tier): Promise<Choice | undefined> {
  const entry = owner.config.models[tier];
  if (entry) return { entry, source: "anyrt.yaml" };
  if (tier !== "codegen") return undefined;
  for (const provider of PROVIDERS) {
    const { defaultModel: model, baseUrl, baseUrlVariable = "" } = PROVIDER_FACTS[provider];
    if (!model || !baseUrl) continue;
    // A wrong URL is reported only if this provider is chosen.
    const server = URL.parse(owner.env[baseUrlVariable] ?? "")?.href ?? baseUrl;
    const key = await locateKey(owner, { provider }, server, db);
    if (key)
      return { entry: { provider, model }, source: key.place === "secret" ? "secrets" : "environment" };
  }
  return undefined;
}

/** Fills in what anyrt.yaml says of the same server: its address, its key, and the sizes of the same model. */
export function withOwnersServer(entry: ModelConfig, { config }: Owner): ModelConfig {
  const sameServer = Object.values(config.models).filter(
    ({ provider, baseUrl }) => provider === entry.provider && (!entry.baseUrl || baseUrl === entry.baseUrl),
  );
  const sameModel = sameServer.find(({ model }) => model === entry.model);
  const { baseUrl, apiKeyEnv, apiKeySecret } = sameModel ?? sameServer[0] ?? {};
  const own = Object.entries(entry).filter(([, value]) => value !== undefined);
  return { baseUrl, apiKeyEnv, apiKeySecret, ...sameModel, ...(Object.fromEntries(own) as ModelConfig) };
}

/** Throws, saying what to set, if the choice cannot be called. */
export async function toModel(choice: Choice | undefined, owner: Owner): Promise<Model> {
  if (!choice) throw noModel();
  const { entry, source, advice } = choice;
  const facts = PROVIDER_FACTS[entry.provider];
  const name = nameOf(entry);
  if (source === "config@v1") requireOwnersServer(entry, owner);

  const ownServer = entry.baseUrl ?? serverFromEnv(entry.provider, owner.env);
  const baseUrl = ownServer ? withApiPath(ownServer, facts.baseUrl) : facts.baseUrl;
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
  const contextWindow = entry.contextWindow ?? facts.contextWindow;
  const maxOutputTokens = entry.maxOutputTokens
    ? Math.min(entry.maxOutputTokens, Math.floor(contextWindow / 2))
    : Math.min(facts.maxOutputTokens, Math.floor(contextWindow / 4));
  return {
    provider: entry.provider,
    id: entry.model,
    name,
    baseUrl,
    key,
    contextWindow,
    maxOutputTokens,
    advice,
  };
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
