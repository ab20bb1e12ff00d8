import type { Client, TokenSummary } from "anyrt/client";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Drafts } from "./drafts.ts";

export interface Access {
  /** In `workspace`. */
  client: Client;
  /** In no working space, for the home's secrets. */
  home: Client;
  me: TokenSummary;
  /** Its scope is more than "read". A page offers nothing that the server would refuse. */
  mayWrite: boolean;
  isAdmin: boolean;
  /** An admin who is bound to no working space. */
  isOwner: boolean;
  workspace: string;
  workspaces: string[];
}

export interface Controls {
  /** It also erases every draft. */
  signOut(): void;
  /** With the stored token, which may have been revoked, or replaced in another tab. */
  signInAgain(): Promise<void>;
  switchTo(workspace: string): void;
}

interface Session extends Access, Controls {
  drafts: Drafts;
  /** Loads again all that is on the page, other than what is static. */
  refresh(): void;
  /** Shows a line for a few seconds. */
  tell(text: string): void;
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  return useContext(SessionContext) as Session;
}
