import type { Api, RuntimeOptions } from "../../src/index.ts";
import { obedient } from "../agents/agent.ts";
import { served } from "../server/served.ts";
import { open } from "../support/open.ts";
import { scriptedModel } from "../support/scripted-model.ts";

export const SIDES = ["library", "client"] as const;

/** The one interface, from `openRuntime()` or from `connect()`. Its model runs the cell that it is sent. */
export async function openSide(side: (typeof SIDES)[number], { config, ...rest }: RuntimeOptions = {}) {
  const model = await scriptedModel(obedient);
  const options = { ...rest, config: { ...model.config, ...config } };
  if (side === "client") {
    const { client, system } = await served(options);
    return { api: client as Api, system, model };
  }
  const { runtime, system } = await open(options, { builtInTriggers: [] });
  return { api: runtime as Api, system, model };
}
