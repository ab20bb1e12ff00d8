// Which models a confined run may pick. The owner pays for them.

import type { ModelConfig } from "../../base/config.ts";
import { AnyrtError } from "../../base/errors.ts";

type Named = Pick<ModelConfig, "provider" | "model">;

export function nameOf({ provider, model }: Named): string {
  return `${provider}/${model}`;
}

/** The server, the key and the sizes are the owner's to say, so a pick that gives any of them is not offered. */
export function isOffered(pick: Named, offered: string[]): boolean {
  return offered.includes(nameOf(pick)) && Object.keys(pick).length === 2;
}

export function notOffered(offered: string[]): AnyrtError {
  const choices = offered.length > 0 ? `one of these, by its name alone: ${offered.join(", ")}` : "no model";
  const fix = "The owner can add others under offeredModels in anyrt.yaml.";
  return new AnyrtError("not_allowed", `This working space may pick ${choices}. ${fix}`);
}
