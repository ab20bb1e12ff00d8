// What the browser keeps of its sign-in, and how that becomes a client.

import { type Client, connect } from "anyrt/client";
import type { Access } from "../data/session.ts";

export const TOKEN_KEY = "anyrt.token";
const WORKSPACE_KEY = "anyrt.workspace";
const OWNER = "owner";
const DEFAULT_WORKSPACE = "home";
/** After this long the page says that the server is away. */
const RECONNECT_MS = 5000;

/** A link carries the token in its fragment, which a browser never sends. It leaves the address bar at once. */
export function takeLinkedToken(): string | undefined {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return undefined;
  history.replaceState(null, "", "#/");
  return token;
}

/** Each tab keeps its own working space, and a new one starts in the last that was chosen. */
export function chosenSpace(): string | null {
  return sessionStorage.getItem(WORKSPACE_KEY) ?? localStorage.getItem(WORKSPACE_KEY);
}

export function chooseSpace(workspace: string): void {
  for (const storage of [sessionStorage, localStorage]) storage.setItem(WORKSPACE_KEY, workspace);
}

function clientOf(token: string): Client {
  return connect({ url: new URL("..", location.href).href, token, reconnectMs: RECONNECT_MS });
}

/** The token that the server prints ends with its process, so the browser keeps a session in its place. */
export async function lasting(token: string): Promise<string> {
  const client = clientOf(token);
  if ((await client.me()).name !== OWNER) return token;
  return (await client.request<{ token?: string }>("POST", "/sessions")).token ?? token;
}

/** If the server is away the session stays there, and nobody has its token any more. */
export function endSession(token: string | null): void {
  if (token)
    clientOf(token)
      .request("DELETE", "/sessions/current")
      .catch(() => {});
}

export async function admit(token: string): Promise<Access> {
  const client = clientOf(token);
  const [me, spaces] = await Promise.all([client.me(), client.workspaces()]);
  const workspaces = spaces.map(({ name }) => name);
  const chosen = workspaces.find((name) => name === chosenSpace());
  const workspace = me.workspace ?? chosen ?? DEFAULT_WORKSPACE;
  sessionStorage.setItem(WORKSPACE_KEY, workspace);
  const isAdmin = me.scope === "admin";
  const rights = { mayWrite: me.scope !== "read", isAdmin, isOwner: isAdmin && me.workspace === undefined };
  return { client: client.workspace(workspace), home: client, me, ...rights, workspace, workspaces };
}
