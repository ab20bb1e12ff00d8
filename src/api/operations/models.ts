import { z } from "zod";
import { TIERS } from "../../base/config.ts";
import { strict } from "../../base/strict.ts";
import { choose, shownEntry } from "../../effects/llm/choice.ts";
import { addressOf, keySourceOf } from "../../effects/llm/model.ts";
import { principalFor } from "../access.ts";
import { dropModel, entryOf, newModelSchema, storeModel, tierName } from "../model-setting.ts";
import { defineOperation } from "../operation.ts";

export const setModel = defineOperation({
  name: "setModel",
  summary: "Set the model of a tier for the whole home: in anyrt.yaml, and at once in this process",
  http: "PUT /models/:tier",
  access: "owner",
  args: ["tier"],
  input: newModelSchema,
  run: (given, call) => call.system.inTurn.pass("anyrt.yaml", undefined, () => storeModel(given, call)),
});

export const removeModel = defineOperation({
  name: "removeModel",
  summary: "Take a tier's model out of anyrt.yaml, and drop this working space's pick. A stored key stays",
  http: "DELETE /models/:tier",
  access: "owner",
  args: ["tier"],
  input: strict({ tier: tierName }),
  run: ({ tier }, call) => call.system.inTurn.pass("anyrt.yaml", undefined, () => dropModel(tier, call)),
});

export const modelSetting = defineOperation({
  name: "modelSetting",
  summary:
    "Get what setModel would start from: a tier's entry in anyrt.yaml, or the one that it falls back on",
  http: "GET /models/:tier",
  access: "owner",
  args: ["tier"],
  input: strict({ tier: tierName }),
  output: z.object({
    provider: z.string().optional().describe("Absent: there is no entry."),
    model: z.string().optional(),
    baseUrl: z.string().optional(),
    contextWindow: z.int().optional(),
    isOwn: z.boolean().describe("The entry is this tier's."),
    keyOrigin: z
      .string()
      .optional()
      .describe("Its key stays while the address has this origin. Absent: it has none."),
  }),
  async run({ tier }, { system }) {
    const entry = entryOf(system, tier);
    if (!entry) return { isOwn: false };
    const { provider, model, baseUrl, contextWindow } = entry;
    const origin = URL.parse(addressOf(entry, system.env) ?? "")?.origin;
    const keyOrigin = (await keySourceOf(entry, system)) && origin;
    return {
      provider,
      model,
      baseUrl,
      contextWindow,
      isOwn: entry === system.config.models[tier],
      keyOrigin,
    };
  },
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
