import { z } from "zod";
import { type ModelConfig, modelSchema, TIERS, type Tier } from "../../base/config.ts";
import { editConfig } from "../../base/edit-config.ts";
import { AnyrtError, fieldError } from "../../base/errors.ts";
import { IN_MEMORY } from "../../base/home.ts";
import { portOf } from "../../base/hosts.ts";
import { strict } from "../../base/strict.ts";
import { choose, shownEntry } from "../../effects/llm/choice.ts";
import { keySecretOf } from "../../effects/llm/keys.ts";
import { toModel } from "../../effects/llm/model.ts";
import { PROVIDER_FACTS } from "../../effects/llm/providers.ts";
import { writeSetting } from "../../store/settings.ts";
import { principalFor } from "../access.ts";
import { type Call, defineOperation } from "../operation.ts";

const { provider, model, baseUrl, contextWindow } = modelSchema.shape;

const newModelSchema = strict({
  tier: z.enum(TIERS) as z.ZodType<Tier, string>,
  provider,
  model: model.optional().describe("Absent: the provider's usual one."),
  baseUrl,
  contextWindow,
  apiKey: z
    .string()
    .trim()
    .regex(/^[ -~]+$/, "expected a key, in ASCII on one line")
    .optional()
    .describe("It is stored as a secret that goes only to the model's server."),
});

async function storeModel(given: z.output<typeof newModelSchema>, { system, space }: Call): Promise<void> {
  const { tier, apiKey, ...rest } = given;
  const facts = PROVIDER_FACTS[given.provider];
  const model = given.model ?? (tier === "embedding" ? undefined : facts.defaultModel);
  const server = given.baseUrl ?? facts.baseUrl;
  if (!model || !server) {
    const missing = model ? `its server's address ("baseUrl")` : `a name ("model")`;
    throw fieldError("invalid_argument", model ? "baseUrl" : "model", `This model needs ${missing}.`);
  }
  if (system.modelObjects[tier]) {
    const message = `The application gives the model of ${tier} in its option "models". Change it there.`;
    throw new AnyrtError("invalid_argument", message);
  }
  const before = system.config.models[tier];
  const isSameServer = before?.provider === given.provider && before.baseUrl === given.baseUrl;
  const kept = isSameServer && { apiKeyEnv: before.apiKeyEnv, apiKeySecret: before.apiKeySecret };
  // This operation cannot set these, so it must not drop them.
  const { headers, timeoutMs, maxOutputTokens, reasoningEffort, providerOptions } = before ?? {};
  const ofModel = before?.model === model && { maxOutputTokens, reasoningEffort, providerOptions };
  const unchanged = isSameServer && { headers, timeoutMs, ...ofModel };
  const entry: ModelConfig = {
    ...unchanged,
    ...rest,
    model,
    ...(apiKey ? { apiKeySecret: keySecretOf(tier) } : kept),
  };
  const url = new URL(server);
  const hosts = [`${url.hostname}:${portOf(url)}`];
  if (apiKey) await system.secrets.set({ name: keySecretOf(tier), value: apiKey, hosts });

  // One that cannot be called is refused now, and not at the next turn.
  await toModel({ entry, source: "anyrt.yaml" }, system);
  if (system.home !== IN_MEMORY) await editConfig(system.home, "models", { [tier]: entry });
  system.config.models[tier] = entry;
  // A cell's pick would win over it.
  await system.store.write((tx) => writeSetting(tx, space, `models.${tier}`, null));
}

export const setModel = defineOperation({
  name: "setModel",
  summary: "Set the model of a tier for the whole home: in anyrt.yaml, and at once in this process",
  http: "PUT /models/:tier",
  access: "owner",
  args: ["tier"],
  input: newModelSchema,
  run: (given, call) => call.system.inTurn.pass("anyrt.yaml", undefined, () => storeModel(given, call)),
});

export const list = defineOperation({
  name: "models",
  summary: "List the model of each tier that has one",
  http: "GET /models",
  access: "read",
  output: z.array(
    z.object({
      tier: z.string(),
      provider: z.string(),
      model: z.string(),
      source: z.string().describe('Where the choice comes from, such as "anyrt.yaml".'),
    }),
  ),
  async run(_, { system, caller, space }) {
    const models = [];
    for (const tier of TIERS) {
      const choice = await choose(system.store.db, system, { space, scope: principalFor(caller) }, tier);
      if (choice)
        models.push({
          tier,
          provider: shownEntry(choice).provider,
          model: choice.entry.model,
          source: choice.source,
        });
    }
    return models;
  },
});
