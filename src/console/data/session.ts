import type { Client, TokenSummary } from "anyrt/client";
import { createContext } from "preact";
import { useContext } from "preact/hooks";

export interface Access {
  /** In `workspace`. */
  client: Client;
  /** In no working space, for the home's secrets. */
  home: Client;
  me: TokenSummary;
  isOwner: boolean;
  workspace: string;
  workspaces: string[];
}

export interface Controls {
  signOut(): void;
  /** With the stored token, which may have been revoked, or replaced in another tab. */
  signInAgain(): Promise<void>;
  switchTo(workspace: string): void;
}

interface Session extends Access, Controls {
  /** Loads again all that is live on the page. */
  refresh(): void;
  /** Shows a line for a few seconds. */
  tell(text: string): void;
}

export const SessionContext = createContext<Session | undefined>(undefined);

/** It rises whenever something in the working space may have changed. */
export const PulseContext = createContext(0);

export function useSession(): Session {
  return useContext(SessionContext) as Session;
}
