import { type Api, apiOver } from "../api/portable/api.ts";
import { linkOver } from "./over-http.ts";
import { type ClientOptions, type Sending, Transport } from "./transport.ts";

export interface Client extends Api {
  /** The same server and token, in another working space. */
  workspace(name: string): Client;
  /** Any route whose reply is JSON or empty. */
  request<Reply = unknown>(
    method: string,
    path: string,
    options?: Pick<Sending, "query" | "json" | "headers" | "signal">,
  ): Promise<Reply>;
}

/** Makes no request yet, and holds nothing that needs closing. */
export function connect(options: ClientOptions): Client {
  const http = new Transport(options);
  return {
    ...apiOver(linkOver(http)),
    workspace: (workspace) => connect({ ...options, workspace }),
    request: (method, route, sending) => http.json(method, route, sending),
  };
}
