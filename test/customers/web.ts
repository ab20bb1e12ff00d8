import type { RuntimeOptions } from "../../src/index.ts";
import { type Handler, serve } from "../network/server.ts";
import { open } from "../support/open.ts";
import { runCell, scriptedModel } from "../support/scripted-model.ts";

/**
 * A runtime in which every name leads to one loopback server, and whose model runs the cells that `willRun` queues.
 * So a cell's hosts are not in the user's message. Only the server's address is allowed, and no name.
 */
export async function openWeb({ config, ...options }: RuntimeOptions = {}, handler?: Handler) {
  const server = await serve(handler);
  const cells: string[] = [];
  const model = await scriptedModel(({ messages }) => {
    const { role, content } = messages.at(-1) as any;
    if (role === "tool") return content;
    return cells.length > 0 ? runCell(cells.shift() as string) : "Nothing to run.";
  });
  const lookups: string[] = [];
  async function resolve(name: string) {
    lookups.push(name);
    return ["127.0.0.1"];
  }
  const network = { ...config?.network, allow: [server.host, ...(config?.network?.allow ?? [])] };
  const opened = await open(
    { ...options, config: { ...model.config, ...config, network } },
    { resolve, builtInTriggers: [] },
  );
  const willRun = (...code: string[]) => void cells.push(...code);
  return {
    ...opened,
    server,
    model,
    lookups,
    willRun,
    at: (name: string, path = "/") => `http://${name}:${server.port}${path}`,
    /** The hosts that were sent something, without their port. */
    reached: () => server.seen.map(({ headers }) => headers.host?.split(":")[0]),
    turn(code: string, { text = "Go on.", ...rest }: any = {}, from: any = opened.runtime): Promise<any> {
      willRun(code);
      return from.ask(text, { chat: "c", ...rest });
    },
  };
}
