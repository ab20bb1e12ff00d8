// The one interface that `openRuntime()` and `connect()` give. Most of it is `Methods`, which the build writes into
// `generated.ts` from the operations. Here are the methods whose arguments or results are not their operation's.

import type { StoredFile } from "../../base/file-reference.ts";
import type { RunResult } from "../../runs/results/result.ts";
import { outcomeWith, serveChat } from "./calls.ts";
import { type EvalOptions, runEval } from "./evals.ts";
import { fireTrigger } from "./firing.ts";
import { type Inputs, type Methods, type Outputs, ROUTES } from "./generated.ts";
import { type Kernel, openKernel } from "./kernel.ts";
import type { ClientTool, Link, Listening, ResumeOptions, RunOptions, ServerEvent } from "./link.ts";
import { methodsOver, objectOf, resultOf } from "./methods.ts";

export type ReplayResult = Outputs["replay"];
export type ReplayOptions = Omit<Inputs["replay"], "id"> & { signal?: AbortSignal };

export interface Api extends Methods {
  /** The same methods, in another working space. */
  workspace(name: string): Api;
  /** With no name, a kernel that nothing can open again. */
  kernel(name?: string): Promise<Kernel>;
  /** Calls a program's `main` in a fresh kernel. */
  run(spec: string, args?: unknown, options?: RunOptions): Promise<RunResult>;
  /** Waits for a run that goes on anyway, so a read token will do. `onEvent` hears its events from the start. */
  result(runId: string, options?: Listening & { after?: number }): Promise<RunResult>;
  /** The events of the working space or of one chat, from now or after a `seq`, until the signal aborts. */
  events(options?: Inputs["events"] & { signal?: AbortSignal }): AsyncIterable<ServerEvent>;
  /** Runs a stored or an exported run again from its trace, and changes nothing. Rejects if an effect differs. */
  replay(run: string | { exported: string | Uint8Array }, options?: ReplayOptions): Promise<ReplayResult>;
  /** Of the default agent, or of a new chat with the one named. */
  systemPrompt(options?: Inputs["prompt"]): Promise<string>;
  /** The system prompt is their texts, with a line break between each two. */
  promptParts(options?: Inputs["prompt"]): Promise<Outputs["prompt"]["parts"]>;
  /** Stores a file, which the result then stands for. */
  upload(file: Blob): Promise<StoredFile>;
  /** The content of a file that a result of this working space refers to. */
  file(stored: StoredFile): Promise<File>;

  agents: Methods["agents"] & {
    /** Takes YAML or JSON, or an object, and replaces the agent of the same name. Rejects with every fault. */
    add(
      definition: string | Uint8Array | object,
      options?: Omit<Inputs["agents.add"], "content">,
    ): Promise<Outputs["agents.add"]>;
  };
  chats: Methods["chats"] & {
    /** Answers the chat's calls of `tools`, those that are open already too, until the signal aborts. */
    serve(chat: string, tools: ClientTool[], options?: { signal?: AbortSignal }): Promise<void>;
  };
  evals: Methods["evals"] & {
    /** Starts an eval, and gives its report when it has ended. A case that fails is no rejection. */
    run(options: EvalOptions): Promise<Outputs["evals.get"]>;
  };
  triggers: Methods["triggers"] & {
    /** Fires a trigger now, whatever its state, and gives the result. It needs no process that fires triggers. */
    fire(name: string, options?: ResumeOptions): Promise<RunResult>;
  };
  spaces: Methods["spaces"] & {
    attach(space: string, id: string, file: File | StoredFile): Promise<void>;
  };
}

export function apiOver(link: Link): Omit<Api, "workspace"> {
  const methods = methodsOver(link);
  const upload: Api["upload"] = (content) =>
    link.call(ROUTES.upload, { content, name: content instanceof File ? content.name : "blob" });
  const prompt = (options: Inputs["prompt"] | undefined): Promise<Outputs["prompt"]> =>
    link.call(ROUTES.prompt, objectOf(link, "systemPrompt", options));

  function blobOf(content: unknown, expected: string): Blob {
    if (typeof content === "string" || content instanceof Uint8Array)
      return new Blob([content as string | Uint8Array<ArrayBuffer>]);
    throw link.error("invalid_argument", `Wrong first argument: expected ${expected}.`);
  }

  return {
    ...methods,
    upload,
    kernel: (name) => openKernel(link, name),
    async run(spec, args, options) {
      const { signal, onEvent, timezone, ...limits } = objectOf(link, "run", options);
      const fields = { spec, args, limits, timezone, signal, onEvent };
      return (await resultOf(link, ROUTES.run, fields)) as RunResult;
    },
    async result(runId, options) {
      const { after, ...listening } = objectOf(link, "result", options);
      return outcomeWith(link, { runId, after }, listening);
    },
    async *events(options) {
      const { signal, ...input } = objectOf(link, "events", options);
      for await (const message of link.follow(ROUTES.events, input, signal))
        if ("seq" in message) yield message;
    },
    async replay(run, options) {
      const { signal, ...input } = objectOf(link, "replay", options);
      if (typeof run === "string") return link.call(ROUTES.replay, { ...input, id: run }, { signal });
      const content = blobOf(run?.exported, "a run's id, or { exported: contentOfTheFile }");
      return link.call(ROUTES.replayExported, { ...input, content }, { signal });
    },
    systemPrompt: async (options) => (await prompt(options)).prompt,
    promptParts: async (options) => (await prompt(options)).parts,
    async file(stored) {
      const { hash = "", name = hash, type } = objectOf(link, "file", stored);
      return new File([await link.call(ROUTES.download, { hash })], name, { type });
    },
    agents: {
      ...methods.agents,
      async add(definition, options) {
        const isObject = typeof definition === "object" && !(definition instanceof Uint8Array);
        const written = isObject ? JSON.stringify(definition, null, 2) : definition;
        const content = blobOf(written, "YAML or JSON, as text or bytes, or an object");
        const { folder, ...terms } = objectOf(link, "agents.add", options);
        // A server needs the folder only if the definition names a file, and then it says so.
        return link.call(ROUTES["agents.add"], { ...terms, content, ...(link.isLocal && { folder }) });
      },
    },
    chats: {
      ...methods.chats,
      serve: (chat, tools, { signal } = {}) => serveChat(link, chat, tools, signal),
    },
    evals: { ...methods.evals, run: async (options) => runEval(link, objectOf(link, "evals.run", options)) },
    triggers: {
      ...methods.triggers,
      fire: async (name, options) => fireTrigger(link, name, objectOf(link, "triggers.fire", options)),
    },
    spaces: {
      ...methods.spaces,
      async attach(space, id, file) {
        const { hash, name, type, size } = file instanceof Blob ? await upload(file) : file;
        return link.call(ROUTES["spaces.attach"], { space, id, filename: name, hash, name, type, size });
      },
    },
  };
}
