// A tier's entry in anyrt.yaml, changed by a caller who sees only a part of it and never its key.

import { z } from "zod";
import { type ModelConfig, modelSchema, TIERS, type Tier } from "../base/config.ts";
import { editConfig, storedConfig } from "../base/edit-config.ts";
import { AnyrtError, fieldError } from "../base/errors.ts";
import { IN_MEMORY } from "../base/home.ts";
import { portOf } from "../base/hosts.ts";
import { strict } from "../base/strict.ts";
import { keySecretOf } from "../effects/llm/keys.ts";
import { addressOf, toModel } from "../effects/llm/model.ts";
import { PROVIDER_FACTS } from "../effects/llm/providers.ts";
import type { System } from "../runtime.ts";
import { writeSetting } from "../store/settings.ts";
import type { Call } from "./operation.ts";

const { provider, model, baseUrl, contextWindow } = modelSchema.shape;

export const tierName = z.enum(TIERS) as z.ZodType<Tier, string>;

export const newModelSchema = strict({
  tier: tierName,
  provider,
  model: model.optional().describe("Absent: the provider's usual one."),
  baseUrl,
  contextWindow: contextWindow
    .nullable()
    .describe("In tokens. Absent: the same model keeps its own. `null`: none."),
  apiKey: z
    .string()
    .trim()
    .regex(/^[ -~]+$/, "expected a key, in ASCII on one line")
    .optional()
    .describe(
      "It is stored as a secret that goes only to the model's server. Absent: the same server keeps its key.",
    ),
});

/** What a change starts from: the tier's own entry, or the one that it falls back on. */
export function entryOf({ config: { models } }: System, tier: Tier): ModelConfig | undefined {
  return models[tier] ?? (tier === "embedding" ? undefined : models.codegen);
}

export async function storeModel(given: z.output<typeof newModelSchema>, call: Call): Promise<void> {
  const { system } = call;
  const { tier, provider, baseUrl } = given;
  const model = given.model ?? (tier === "embedding" ? undefined : PROVIDER_FACTS[provider].defaultModel);
  const address = addressOf(given, system.env);
  if (!model || !address) {
    const missing = model ? `its server's address ("baseUrl")` : `a name ("model")`;
    throw fieldError("invalid_argument", model ? "baseUrl" : "model", `This model needs ${missing}.`);
  }
  await requireChangeable(system, tier);
  const url = new URL(address);
  const { apiKeyEnv, apiKeySecret, ...kept } = keptOf(system, tier, { provider, model }, url);
  const apiKey = given.apiKey ?? (await borrowedKey(system, tier, apiKeySecret, url));
  const settings = {
    provider,
    model,
    baseUrl,
    ...kept,
    ...(given.contextWindow !== undefined && { contextWindow: given.contextWindow }),
    ...(apiKey ? { apiKeySecret: keySecretOf(tier) } : { apiKeyEnv, apiKeySecret }),
  };
  const entry = modelSchema.parse(
    Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined && value !== null)),
  );
  const hosts = [`${url.hostname}:${portOf(url)}`];
  if (apiKey) await system.secrets.set({ name: keySecretOf(tier), value: apiKey, hosts });
  // One that cannot be called is refused now, and not at the next turn.
  await toModel({ entry, source: "anyrt.yaml" }, system);
  await putEntry(call, tier, entry);
}

export async function dropModel(tier: Tier, call: Call): Promise<void> {
  await requireChangeable(call.system, tier);
  await putEntry(call, tier, undefined);
}

/** A file with faults is found here, before the key has been replaced. */
async function requireChangeable({ modelObjects, home }: System, tier: Tier): Promise<void> {
  if (modelObjects[tier]) {
    const message = `The application gives the model of ${tier} in its option "models". Change it there.`;
    throw new AnyrtError("invalid_argument", message);
  }
  if (home !== IN_MEMORY) await storedConfig(home);
}

/** A key belongs to a host and a port, so another path is the same server. */
function keptOf(system: System, tier: Tier, after: ModelConfig, url: URL): Partial<ModelConfig> {
  const before = entryOf(system, tier);
  if (before?.provider !== after.provider) return {};
  if (URL.parse(addressOf(before, system.env) ?? "")?.origin !== url.origin) return {};
  const { provider: _provider, baseUrl: _baseUrl, model, ...all } = before;
  const { apiKeyEnv, apiKeySecret, headers, timeoutMs } = before;
  return model === after.model ? all : { apiKeyEnv, apiKeySecret, headers, timeoutMs };
}

/** Another tier's key is copied, since that tier's next change replaces it. */
async function borrowedKey(
  { secrets }: System,
  tier: Tier,
  name: string | undefined,
  url: URL,
): Promise<string | undefined> {
  const lender = TIERS.find((other) => other !== tier && keySecretOf(other) === name);
  return lender && secrets.reveal(keySecretOf(lender), url);
}

async function putEntry({ system, space }: Call, tier: Tier, entry: ModelConfig | undefined): Promise<void> {
  if (system.home !== IN_MEMORY) await editConfig(system.home, "models", { [tier]: entry });
  if (entry) system.config.models[tier] = entry;
  else delete system.config.models[tier];
  // A cell's pick would win over it.
  await system.store.write((tx) => writeSetting(tx, space, `models.${tier}`, null));
}
