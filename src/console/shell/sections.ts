import {
  Activity,
  Blocks,
  Bot,
  FlaskConical,
  History,
  Inbox,
  KeyRound,
  Library,
  type LucideIcon,
  MessageSquare,
  NotebookPen,
  Settings,
  Timer,
} from "lucide-preact";
import type { VNode } from "preact";
import { AgentsPage } from "../agents/agents-page.tsx";
import { ChatsPage } from "../chat/chats-page.tsx";
import { EvalsPage } from "../evals/evals-page.tsx";
import { NotebookPage } from "../notebook/notebook-page.tsx";
import { ProgramsPage } from "../programs/programs-page.tsx";
import { ReleasesPage } from "../releases/releases-page.tsx";
import { InboxPage } from "../runs/inbox-page.tsx";
import { RunsPage } from "../runs/runs-page.tsx";
import { SecretsPage } from "../settings/secrets-page.tsx";
import { SettingsPage } from "../settings/settings-page.tsx";
import { SpacesPage } from "../spaces/spaces-page.tsx";
import { TriggersPage } from "../triggers/triggers-page.tsx";
import type { SectionProps } from "../ui/layout.tsx";

export interface Section {
  /** The first segment of its addresses. */
  id: string;
  label: string;
  icon: LucideIcon;
  /** What a token must be able to do, for it to have the page. */
  needs?: "mayWrite" | "isOwner";
  Page(props: SectionProps): VNode;
}

/** In the groups of the menu. */
export const SECTIONS: Section[][] = [
  [
    { id: "chats", label: "Chats", icon: MessageSquare, Page: ChatsPage },
    { id: "inbox", label: "Inbox", icon: Inbox, Page: InboxPage },
    { id: "notebook", label: "Notebook", icon: NotebookPen, Page: NotebookPage, needs: "mayWrite" },
  ],
  [
    { id: "agents", label: "Agents", icon: Bot, Page: AgentsPage },
    { id: "programs", label: "Programs", icon: Blocks, Page: ProgramsPage },
    { id: "spaces", label: "Spaces", icon: Library, Page: SpacesPage },
  ],
  [
    { id: "runs", label: "Runs", icon: Activity, Page: RunsPage },
    { id: "triggers", label: "Triggers", icon: Timer, Page: TriggersPage },
  ],
  [
    { id: "releases", label: "Releases", icon: History, Page: ReleasesPage, needs: "isOwner" },
    { id: "evals", label: "Evals", icon: FlaskConical, Page: EvalsPage, needs: "isOwner" },
  ],
  [
    { id: "secrets", label: "Secrets", icon: KeyRound, Page: SecretsPage, needs: "isOwner" },
    { id: "settings", label: "Settings", icon: Settings, Page: SettingsPage },
  ],
];
