import type { Route, Service } from "./route.ts";
import { aboutRoutes } from "./routes/about.ts";
import { agentToolRoutes } from "./routes/agent-tools.ts";
import { agentRoutes } from "./routes/agents.ts";
import { callbackRoutes } from "./routes/callbacks.ts";
import { chatRoutes } from "./routes/chats.ts";
import { consoleRoutes } from "./routes/console.ts";
import { deployRoutes } from "./routes/deploy.ts";
import { eventRoutes } from "./routes/events.ts";
import { fileRoutes } from "./routes/files.ts";
import { kernelRoutes } from "./routes/kernels.ts";
import { mcpRoutes } from "./routes/mcp.ts";
import { mcpServerRoutes } from "./routes/mcp-servers.ts";
import { memoryRoutes } from "./routes/memories.ts";
import { modelRoutes } from "./routes/models.ts";
import { operationRoutes } from "./routes/operations.ts";
import { programRoutes } from "./routes/programs.ts";
import { promptRoutes } from "./routes/prompt.ts";
import { runRoutes } from "./routes/runs.ts";
import { secretRoutes } from "./routes/secrets.ts";
import { skillRoutes } from "./routes/skills.ts";
import { spaceRoutes } from "./routes/spaces.ts";
import { tokenRoutes } from "./routes/tokens.ts";
import { traceRoutes } from "./routes/traces.ts";
import { triggerRoutes } from "./routes/triggers.ts";
import { turnRoutes } from "./routes/turns.ts";

const GROUPS: ((service: Service) => Route[])[] = [
  runRoutes,
  kernelRoutes,
  chatRoutes,
  agentRoutes,
  agentToolRoutes,
  eventRoutes,
  traceRoutes,
  programRoutes,
  promptRoutes,
  skillRoutes,
  deployRoutes,
  spaceRoutes,
  memoryRoutes,
  fileRoutes,
  secretRoutes,
  tokenRoutes,
  operationRoutes,
  triggerRoutes,
  callbackRoutes,
  turnRoutes,
  modelRoutes,
  mcpRoutes,
  mcpServerRoutes,
];

export function allRoutes(service: Service): Route[] {
  const routes = GROUPS.flatMap((group) => group(service));
  return [...aboutRoutes(service, routes), ...consoleRoutes(), ...routes];
}
