import { z } from "zod";
import { listStored } from "../agents/stored.ts";
import type { System } from "../runtime.ts";
import { parseArgument } from "./arguments.ts";
import type { AgentSummary, Runtime } from "./types.ts";
import { text, whileOpen } from "./workspace.ts";

const source = z.union([z.string(), z.instanceof(Uint8Array), z.record(z.string(), z.unknown())], {
  error: "expected YAML or JSON, as text or bytes, or an object",
});
const addOptions = z.strictObject({
  file: z.string().default("agent"),
  folder: z.string().optional(),
  baseRevision: z.int().min(0).optional(),
});

export function agentsOf(system: System): Runtime["agents"] {
  const { agents, store } = system;
  const open = whileOpen(system);
  return {
    add: open(async (definition, options = {}) => {
      const given = parseArgument("definition", source, definition);
      const terms = parseArgument("options", addOptions, options);
      const { saveAgent } = await import("../agents/save.ts");
      if (given instanceof Uint8Array) return saveAgent(agents, given, terms);
      const written = typeof given === "string" ? given : JSON.stringify(given, null, 2);
      return saveAgent(agents, Buffer.from(written), terms);
    }),
    list: open(async () => (await listStored(store.db)).map(({ definition }) => summaryOf(definition))),
    get: open(async (name) => {
      const stored = await agents.stored(text("name", name));
      const { revisionOf } = await import("../agents/revisions.ts");
      return { ...summaryOf(stored.definition), ...stored, revision: await revisionOf(store.db, stored) };
    }),
    remove: open(async (name) => (await import("../agents/save.ts")).removeAgent(agents, text("name", name))),
  };
}

function summaryOf(definition: { name: string }): AgentSummary {
  const {
    name,
    description = "",
    tools,
  } = definition as { name: string; description?: string; tools?: { name: string }[] };
  return { name, description, tools: (tools ?? []).map((tool) => tool.name) };
}
