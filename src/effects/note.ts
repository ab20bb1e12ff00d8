import { z } from "zod";
import { sha256 } from "../base/ids.ts";
import { strict } from "../base/strict.ts";
import { defineEffect, type Effect } from "./effect.ts";

/** How a shipped program tells the digest that a default limit cut its result. See `EffectContext.note`. */
export const noteEffect: Effect = defineEffect({
  name: "digest.note",
  class: "read",
  cost: "fixed",
  input: strict({ text: z.string().max(500), key: z.string().optional() }),
  run: ({ text, key }, { note }) => note(text, key && sha256(key)),
});
