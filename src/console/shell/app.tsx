import { QueryClientProvider } from "@tanstack/preact-query";
import { ApiError } from "anyrt/client";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Drafts } from "../data/drafts.ts";
import { createQueries } from "../data/queries.ts";
import type { Access } from "../data/session.ts";
import { explained } from "../data/wording.ts";
import {
  admit,
  chooseSpace,
  chosenSpace,
  endSession,
  lasting,
  TOKEN_KEY,
  takeLinkedToken,
} from "./admission.ts";
import { Frame } from "./frame.tsx";
import { href, paramsOf, useHash, WORKSPACE, withParams } from "./route.ts";
import { SignIn } from "./sign-in.tsx";

type State = { access: Access } | { refusal?: string } | undefined;

export function App({ drafts }: { drafts: Drafts }): VNode {
  const hash = useHash();
  const linkedSpace = paramsOf(hash).get(WORKSPACE);
  const [state, setState] = useState<State>();
  const [queries] = useState(createQueries);

  function refused(error: unknown): void {
    const isRefused = error instanceof ApiError && error.code === "unauthorized";
    setState({ refusal: isRefused ? "That token is unknown, revoked or expired." : explained(error).text });
  }

  async function signIn(given: string): Promise<void> {
    localStorage.setItem(TOKEN_KEY, await lasting(given));
    await signInAgain();
  }

  async function signInAgain(): Promise<void> {
    const token = localStorage.getItem(TOKEN_KEY);
    if (!token) return setState({});
    // As a query it waits for a server that is away, which is no reason to ask for a token.
    const admitted = queries.query({
      queryKey: ["access", token, chosenSpace()],
      queryFn: () => admit(token),
      structuralSharing: false,
    });
    await admitted.then(
      (access) => localStorage.getItem(TOKEN_KEY) === token && setState({ access }),
      refused,
    );
  }

  function signOut(): void {
    if (state && "access" in state && state.access.isOwner) endSession(localStorage.getItem(TOKEN_KEY));
    localStorage.removeItem(TOKEN_KEY);
    sessionStorage.clear();
    drafts.clear();
    setState({});
  }

  function switchTo(workspace: string): void {
    location.hash = withParams(href(), { [WORKSPACE]: workspace });
  }

  useEffect(() => {
    const linked = takeLinkedToken();
    // An old link, as from the browser's history, must not sign out a browser that is signed in.
    if (linked)
      signIn(linked).catch((error: unknown) =>
        localStorage.getItem(TOKEN_KEY) ? signInAgain() : refused(error),
      );
    else if (linkedSpace) {
      chooseSpace(linkedSpace);
      void signInAgain().then(() => location.replace(withParams(hash, { [WORKSPACE]: undefined })));
    } else if (!state) void signInAgain();
  }, [hash]);

  useEffect(() => {
    const changedElsewhere = ({ key }: StorageEvent): unknown => key === TOKEN_KEY && signInAgain();
    addEventListener("storage", changedElsewhere);
    return () => removeEventListener("storage", changedElsewhere);
  }, []);

  if (!state || linkedSpace) return <p class="loading">Loading…</p>;
  if (!("access" in state))
    return (
      <QueryClientProvider client={queries}>
        <SignIn refusal={state.refusal} onToken={(token) => signIn(token).catch(refused)} />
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
