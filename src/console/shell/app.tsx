import { QueryClientProvider } from "@tanstack/preact-query";
import { ApiError, connect } from "anyrt/client";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Drafts } from "../data/drafts.ts";
import { createQueries } from "../data/queries.ts";
import type { Access } from "../data/session.ts";
import { explained } from "../data/wording.ts";
import { Frame } from "./frame.tsx";
import { useHash } from "./route.ts";
import { SignIn } from "./sign-in.tsx";

const TOKEN_KEY = "anyrt.token";
const WORKSPACE_KEY = "anyrt.workspace";
const DEFAULT_WORKSPACE = "home";
/** After this long the page says that the server is away. */
const RECONNECT_MS = 5000;

type State = { access: Access } | { refusal?: string } | undefined;

/** A link carries the token in its fragment, which a browser never sends. It leaves the address bar at once. */
function takeLinkedToken(): string | undefined {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return undefined;
  history.replaceState(null, "", "#/");
  return token;
}

async function admit(token: string): Promise<Access> {
  const client = connect({ url: new URL("..", location.href).href, token, reconnectMs: RECONNECT_MS });
  const [me, spaces] = await Promise.all([client.me(), client.workspaces()]);
  const workspaces = spaces.map(({ name }) => name);
  const chosen = workspaces.find((name) => name === localStorage.getItem(WORKSPACE_KEY));
  const workspace = me.workspace ?? chosen ?? DEFAULT_WORKSPACE;
  const isOwner = me.scope === "admin" && me.workspace === undefined;
  return { client: client.workspace(workspace), home: client, me, isOwner, workspace, workspaces };
}

export function App({ drafts }: { drafts: Drafts }): VNode | null {
  const hash = useHash();
  const [state, setState] = useState<State>();
  const [queries] = useState(createQueries);

  async function signIn(token: string | null): Promise<void> {
    if (!token) return setState({});
    try {
      const access = await admit(token);
      localStorage.setItem(TOKEN_KEY, token);
      setState({ access });
    } catch (error) {
      const isRefused = error instanceof ApiError && error.code === "unauthorized";
      setState({ refusal: isRefused ? "That token is unknown, revoked or expired." : explained(error).text });
    }
  }

  function signOut(): void {
    localStorage.removeItem(TOKEN_KEY);
    sessionStorage.clear();
    drafts.clear();
    setState({});
  }

  const signInAgain = (): Promise<void> => signIn(localStorage.getItem(TOKEN_KEY));

  function switchTo(workspace: string): void {
    localStorage.setItem(WORKSPACE_KEY, workspace);
    location.hash = "#/";
    void signInAgain();
  }

  useEffect(() => {
    const linked = takeLinkedToken();
    if (linked) void signIn(linked);
    else if (!state) void signInAgain();
  }, [hash]);

  useEffect(() => {
    const changedElsewhere = ({ key }: StorageEvent): unknown => key === TOKEN_KEY && signInAgain();
    addEventListener("storage", changedElsewhere);
    return () => removeEventListener("storage", changedElsewhere);
  }, []);

  if (!state) return null;
  if (!("access" in state))
    return (
      <QueryClientProvider client={queries}>
        <SignIn refusal={state.refusal} onToken={signIn} />
      </QueryClientProvider>
    );
  const { access } = state;
  const key = `${access.me.name} ${access.me.createdAt} ${access.workspace}`;
  return (
    <Frame
      key={key}
      access={access}
      drafts={drafts}
      hash={hash}
      controls={{ signOut, signInAgain, switchTo }}
    />
  );
}
