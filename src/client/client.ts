import type { StoredFile } from "../base/file-reference.ts";
import { namesOf, outcomeWith, serveChat } from "./calls.ts";
import { remoteKernel } from "./kernel.ts";
import { request, start } from "./requests.ts";
import type { Agents, Chats, Client, Programs, Spaces } from "./resources.ts";
import { follow } from "./streams.ts";
import { type ClientOptions, path, Transport } from "./transport.ts";
import type { PromptPartSummary, Running } from "./types.ts";
import { base64Of, tagged, upload } from "./values.ts";

/** Makes no request yet, and holds nothing that needs closing. */
export function connect(options: ClientOptions): Client {
  const http = new Transport(options);

  return {
    workspace: (workspace) => connect({ ...options, workspace }),
    workspaces: () => http.json("GET", "/workspaces"),
    removeSpace: async (name) => http.json("DELETE", path`/spaces/${name}`),
    me: () => http.json("GET", "/me"),

    kernel: async (name) => remoteKernel(http, name),
    kernels: () => http.json("GET", "/kernels"),
    run: async (spec, args, { signal, onEvent, timezone, ...limits } = {}) =>
      start(http, "/run", { spec, args: await tagged(http, args), limits, timezone }, { signal, onEvent }),
    ask: async (text, { signal, onEvent, tools, files, ...rest } = {}) => {
      const json = { ...rest, text, tools: tools && namesOf(tools), files: await stored(http, files) };
      return start(http, "/turns", json, { signal, onEvent, tools });
    },
    result: (runId, { after, ...listeners } = {}) => outcomeWith(http, { runId, after }, listeners),
    async *events(following = {}) {
      for await (const message of follow(http, "/events", following)) if ("seq" in message) yield message;
    },
    activity: (chat) => http.json("GET", "/activity", { query: { chat } }),

    interrupts: (query) => http.json("GET", "/interrupts", { query }),
    resolve: async (id, { value, ...verdict }, listeners = {}) =>
      request(
        http,
        path`/interrupts/${id}/resolve`,
        { ...verdict, value: await tagged(http, value) },
        listeners,
      ),
    async resolveAll(given, listeners = {}) {
      const answers = await Promise.all(
        given.map(async (answer) => ({ ...answer, value: await tagged(http, answer.value) })),
      );
      const runs = await http.json<Running[]>("POST", "/interrupts/resolve", { json: { answers } });
      return Promise.all(runs.map((running) => outcomeWith(http, running, listeners)));
    },
    resume: async (runId, listeners = {}) => request(http, path`/runs/${runId}/resume`, {}, listeners),
    cancel: async (runId) => http.json("POST", path`/runs/${runId}/cancel`),

    runs: (query) => http.json("GET", "/runs", { query }),
    trace: async (runId) => http.json("GET", path`/runs/${runId}`),
    exportRun: async (runId) => (await http.blob(path`/runs/${runId}/export`)).text(),
    replay: async (run, { signal } = {}) =>
      typeof run === "string"
        ? http.json("POST", path`/runs/${run}/replay`, { signal })
        : http.json("POST", "/replay", {
            body: new Blob([run.exported as string | Uint8Array<ArrayBuffer>]),
            signal,
          }),
    gc: (json) => http.json("POST", "/gc", { json }),

    systemPrompt: async (json) => (await http.json<{ prompt: string }>("POST", "/prompt", { json })).prompt,
    promptParts: async (json) =>
      (await http.json<{ parts: PromptPartSummary[] }>("POST", "/prompt", { json })).parts,
    help: async (topic) => (await http.json<{ text: string }>("GET", "/help", { query: { topic } })).text,
    models: () => http.json("GET", "/models"),
    setModel: async (tier, json) => http.json("PUT", path`/models/${tier}`, { json }),
    deploy({ files, ...terms }) {
      const contents = Object.entries(files).map(([name, file]) => [
        name,
        typeof file === "string" ? file : { base64: base64Of(file) },
      ]);
      return http.json("POST", "/deploy", { json: { ...terms, files: Object.fromEntries(contents) } });
    },

    upload: (file) => upload(http, file),
    file: async ({ hash, name, type }) => new File([await http.blob(path`/files/${hash}`)], name, { type }),

    agents: agentsOver(http),
    chats: chatsOver(http),
    programs: programsOver(http),
    spaces: spacesOver(http),
    memories: memoriesOver(http),
    triggers: triggersOver(http),
    importChat: async ({ chat, turns }) =>
      http.json("POST", path`/chats/${chat}/import`, { json: { turns } }),
    skills: {
      list: () => http.json("GET", "/skills"),
      get: async (space, name) =>
        (await http.json<{ markdown: string }>("GET", path`/skills/${space}/${name}`)).markdown,
      revisions: async (space, name) => http.json("GET", path`/skills/${space}/${name}/revisions`),
      diff: async (space, name, from, to) =>
        http.json("GET", path`/skills/${space}/${name}/diff`, { query: { from, to } }),
    },
    mcpServers: {
      list: () => http.json("GET", "/mcp-servers"),
      tools: async (server) => http.json("GET", path`/mcp-servers/${server}/tools`),
    },
    secrets: {
      list: () => http.json("GET", "/secrets"),
      set: async (name, value, { hosts }) =>
        http.json("PUT", path`/secrets/${name}`, { json: { value, hosts } }),
      remove: async (name) => http.json("DELETE", path`/secrets/${name}`),
    },
    tokens: {
      list: () => http.json("GET", "/tokens"),
      create: (json) => http.json("POST", "/tokens", { json }),
      revoke: async (name) => http.json("DELETE", path`/tokens/${name}`),
    },
    request: (method, route, sending) => http.json(method, route, sending),
  };
}

function stored(http: Transport, files: (File | StoredFile)[] = []): Promise<StoredFile[]> {
  return Promise.all(files.map((file) => (file instanceof Blob ? upload(http, file) : file)));
}

function agentsOver(http: Transport): Agents {
  return {
    async add(definition, { file, baseRevision } = {}) {
      const isWritten = typeof definition === "string" || definition instanceof Uint8Array;
      const content = isWritten
        ? (definition as string | Uint8Array<ArrayBuffer>)
        : JSON.stringify(definition, null, 2);
      return http.json("POST", "/agents", { query: { file, baseRevision }, body: new Blob([content]) });
    },
    list: () => http.json("GET", "/agents"),
    get: async (name) => http.json("GET", path`/agents/${name}`),
    remove: async (name) => http.json("DELETE", path`/agents/${name}`),
    apps: () => http.json("GET", "/apps"),
    tools: (agent) => http.json("GET", "/tools", { query: { agent } }),
    callTool: async (agent, tool, input, { context, ...listeners } = {}) =>
      start(http, "/tool-calls", { agent, tool, input: await tagged(http, input), context }, listeners),
  };
}

function chatsOver(http: Transport): Chats {
  return {
    create: (json) => http.json("POST", "/chats", { json }),
    serve: (chat, tools, { signal } = {}) => serveChat(http, chat, tools, signal),
    list: (query) => http.json("GET", "/chats", { query }),
    get: async (chat, query) => http.json("GET", path`/chats/${chat}`, { query }),
    send: async (chat, text, { files, ...rest } = {}) =>
      http.json("POST", path`/chats/${chat}/messages`, {
        json: { ...rest, text, files: await stored(http, files) },
      }),
    details: async (chat) => http.json("GET", path`/chats/${chat}/details`),
    turns: (runIds) => http.json("GET", "/turns", { query: { ids: runIds.join(",") } }),
    markRead: async (chat) => http.json("POST", path`/chats/${chat}/read`),
  };
}

function programsOver(http: Transport): Programs {
  return {
    list: () => http.json("GET", "/programs"),
    deleted: () => http.json("GET", "/programs/deleted"),
    get: async (spec, revision) => http.json("GET", path`/programs/${spec}`, { query: { revision } }),
    revisions: async (spec) => http.json("GET", path`/programs/${spec}/revisions`),
    diff: async (spec, from, to) => http.json("GET", path`/programs/${spec}/diff`, { query: { from, to } }),
    save: async (spec, source, { baseRevision } = {}) =>
      http.json("PUT", path`/programs/${spec}`, { json: { source, baseRevision } }),
    restore: async (spec, revision, { baseRevision } = {}) =>
      http.json("POST", path`/programs/${spec}/restore`, { json: { revision, baseRevision } }),
    remove: async (spec) => http.json("DELETE", path`/programs/${spec}`),
  };
}

function spacesOver(http: Transport): Spaces {
  return {
    list: () => http.json("GET", "/spaces"),
    create: (name) => http.json("POST", "/spaces", { json: { name } }),
    types: async (space) => http.json("GET", path`/spaces/${space}/types`),
    putType: async (space, json) => http.json("POST", path`/spaces/${space}/types`, { json }),
    query: async (space, json) => http.json("POST", path`/spaces/${space}/query`, { json }),
    aggregate: async (space, json) => http.json("POST", path`/spaces/${space}/aggregate`, { json }),
    search: async (space, query, options) =>
      http.json("POST", path`/spaces/${space}/search`, { json: { ...options, query } }),
    get: async (space, id) => http.json("GET", path`/spaces/${space}/objects/${id}`),
    links: async (space, id) => http.json("GET", path`/spaces/${space}/objects/${id}/links`),
    change: async (space, operations, options) =>
      http.json("POST", path`/spaces/${space}/changes`, { json: { ...options, operations } }),
    merge: async (space, id, json) => http.json("POST", path`/spaces/${space}/objects/${id}/merge`, { json }),
    async attach(space, id, file) {
      const [json] = await stored(http, [file]);
      return http.json("PUT", path`/spaces/${space}/objects/${id}/files/${file.name}`, { json });
    },
    detach: async (space, id, name) =>
      http.json("DELETE", path`/spaces/${space}/objects/${id}/files/${name}`),
  };
}

function triggersOver(http: Transport): Client["triggers"] {
  return {
    list: () => http.json("GET", "/triggers"),
    get: async (name) => http.json("GET", path`/triggers/${name}`),
    create: (json) => http.json("POST", "/triggers", { json }),
    pause: async (name) => http.json("POST", path`/triggers/${name}/pause`),
    resume: async (name) => http.json("POST", path`/triggers/${name}/resume`),
    run: async (name) => http.json("POST", path`/triggers/${name}/run`),
    newPath: async (name) => http.json("POST", path`/triggers/${name}/url`),
    remove: async (name) => http.json("DELETE", path`/triggers/${name}`),
  };
}

function memoriesOver(http: Transport): Client["memories"] {
  return {
    list: (query) => http.json("GET", "/memories", { query }),
    get: async (id, query) => http.json("GET", path`/memories/${id}`, { query }),
    add: (json, query) => http.json("POST", "/memories", { json, query }),
    update: async (id, json, query) => http.json("PUT", path`/memories/${id}`, { json, query }),
    forget: async (id, query) => http.json("DELETE", path`/memories/${id}`, { query }),
  };
}
