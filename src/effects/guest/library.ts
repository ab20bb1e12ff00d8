import { readFile } from "node:fs/promises";
import { z } from "zod";
import { builtFile, missingFile } from "../../base/paths.ts";
import { PRICES } from "../../work/prices.ts";
import { defineEffect, type Effect } from "../effect.ts";

/** Gives a kernel the code behind a global that loads on first use. */
export const libraryEffect: Effect = defineEffect({
  name: "guest.library",
  class: "read",
  cost: "metered",
  sync: true,
  input: z.object({ name: z.string().regex(/^[a-z][a-z0-9-]{0,40}$/) }),
  label: ({ name }) => `load ${name}`,
  async run({ name }, { work }) {
    const code = await readFile(builtFile(`engine/libraries/${name}.js`), "utf8").catch((cause: unknown) => {
      throw missingFile(`library "${name}"`, cause);
    });
    work.charge(PRICES.statement + code.length * PRICES.character);
    return code;
  },
});
