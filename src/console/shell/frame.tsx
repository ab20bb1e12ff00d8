import { QueryClientProvider } from "@tanstack/preact-query";
import { Menu } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useErrorBoundary, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Drafts } from "../data/drafts.ts";
import { messageOf } from "../data/format.ts";
import { createQueries, reload } from "../data/queries.ts";
import { type Access, type Controls, SessionContext, useSession } from "../data/session.ts";
import { useLiveUpdates } from "../data/use-live-updates.ts";
import { UnsavedNotes } from "../spaces/unsaved-notes.tsx";
import { IconButton } from "../ui/button.tsx";
import { Empty, Forbidden, Notice } from "../ui/notice.tsx";
import { keepSpaceInHistory, noteVisit, segmentsOf } from "./route.ts";
import { SECTIONS, type Section } from "./sections.ts";
import { Sidebar } from "./sidebar.tsx";

const TOAST_MS = 4000;

interface Props {
  access: Access;
  drafts: Drafts;
  hash: string;
  controls: Controls;
}

export function Frame({ access, drafts, hash, controls }: Props): VNode {
  const [id = "chats", ...path] = segmentsOf(hash);
  const section = SECTIONS.flat().find((each) => each.id === id);
  const [toast, setToast] = useState<{ text: string }>();
  const [isMenuOpen, setMenuOpen] = useState(false);
  // A frame is for one token and one working space, so no key of a query needs to name them.
  const [queries] = useState(createQueries);
  const { isAway } = useLiveUpdates(access.client, queries, controls.signInAgain);
  const [session] = useState({
    ...access,
    ...controls,
    drafts,
    refresh: () => void reload(queries),
    tell: (text: string) => setToast({ text }),
  });
  const main = useRef<HTMLElement>(null);
  useLayoutEffect(() => keepSpaceInHistory(access.workspace), []);

  useEffect(() => {
    const timer = setTimeout(() => setToast(undefined), TOAST_MS);
    return () => clearTimeout(timer);
  }, [toast]);

  useEffect(() => {
    setMenuOpen(false);
    noteVisit(hash);
    document.title = [path.at(-1), section?.label, "anyrt"].filter(Boolean).join(" · ");
  }, [hash]);

  return (
    <SessionContext.Provider value={session}>
      <QueryClientProvider client={queries}>
        <div class="frame" data-menu={isMenuOpen}>
          <button type="button" class="skip button" onClick={() => main.current?.focus()}>
            Skip to the page
          </button>
          <header class="top-bar">
            <IconButton
              icon={Menu}
              label="Menu"
              aria-expanded={isMenuOpen}
              onClick={() => setMenuOpen(!isMenuOpen)}
            />
            <strong>{section?.label ?? "anyrt"}</strong>
          </header>
          <Sidebar current={id} onPick={() => setMenuOpen(false)} />
          <main ref={main} tabIndex={-1}>
            {isAway && <Notice tone="wait">The server does not answer. The console keeps trying.</Notice>}
            <DraftWarning drafts={drafts} />
            <UnsavedNotes />
            <Content key={id} section={section} path={path} />
          </main>
          <div class="toasts" role="status">
            {toast && <p>{toast.text}</p>}
          </div>
        </div>
      </QueryClientProvider>
    </SessionContext.Provider>
  );
}

function DraftWarning({ drafts }: { drafts: Drafts }): VNode | null {
  const [isFailing, setFailing] = useState(drafts.isFailing);
  useEffect(() => drafts.subscribe(() => setFailing(drafts.isFailing)), []);
  if (!isFailing) return null;
  return (
    <Notice tone="wait">
      This browser's storage is full or off. Save what you type before you close the tab.
    </Notice>
  );
}

function Content({ section, path }: { section?: Section; path: string[] }): VNode {
  const session = useSession();
  const [error, reset] = useErrorBoundary();
  useEffect(reset, [path.join("/")]);
  if (error) return <Empty title="This page could not be shown">{messageOf(error)}</Empty>;
  if (section?.needs && !session[section.needs]) return <Forbidden />;
  return section ? <section.Page path={path} /> : <Empty title="No such page">Pick one from the menu.</Empty>;
}
