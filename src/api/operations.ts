import type { Operation } from "./operation.ts";

/** Each exports only operations. The library loads a file when one of its methods is first called. */
export const OPERATION_FILES: Record<string, () => Promise<object>> = {
  runs: () => import("./operations/runs.ts"),
  interrupts: () => import("./operations/interrupts.ts"),
  inbox: () => import("./operations/inbox.ts"),
  traces: () => import("./operations/traces.ts"),
  undo: () => import("./operations/undo.ts"),
  forks: () => import("./operations/forks.ts"),
  events: () => import("./operations/events.ts"),
  turns: () => import("./operations/turns.ts"),
  chats: () => import("./operations/chats.ts"),
  "chat-finding": () => import("./operations/chat-finding.ts"),
  erasing: () => import("./operations/erasing.ts"),
  agents: () => import("./operations/agents.ts"),
  programs: () => import("./operations/programs.ts"),
  skills: () => import("./operations/skills.ts"),
  deploy: () => import("./operations/deploy.ts"),
  evals: () => import("./operations/evals.ts"),
  prompt: () => import("./operations/prompt.ts"),
  models: () => import("./operations/models.ts"),
  usage: () => import("./operations/usage.ts"),
  spaces: () => import("./operations/spaces.ts"),
  objects: () => import("./operations/objects.ts"),
  files: () => import("./operations/files.ts"),
  memories: () => import("./operations/memories.ts"),
  triggers: () => import("./operations/triggers.ts"),
  credentials: () => import("./operations/credentials.ts"),
  secrets: () => import("./operations/secrets.ts"),
  "sign-ins": () => import("./operations/sign-ins.ts"),
  "mcp-servers": () => import("./operations/mcp-servers.ts"),
  hosts: () => import("./operations/hosts.ts"),
  dependents: () => import("./operations/dependents.ts"),
};

export async function operationsIn(file: string): Promise<Operation[]> {
  const operations = Object.values((await OPERATION_FILES[file]?.()) ?? {}) as Operation[];
  return operations.sort((a, b) => (a.name < b.name ? -1 : 1));
}

export async function allOperations(): Promise<Operation[]> {
  return (await Promise.all(Object.keys(OPERATION_FILES).map(operationsIn))).flat();
}
