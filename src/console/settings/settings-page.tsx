import { LogOut } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useSession } from "../data/session.ts";
import { href } from "../shell/route.ts";
import { applyTheme, storedTheme, type Theme } from "../shell/theme.ts";
import { Button } from "../ui/button.tsx";
import { SelectField } from "../ui/fields.tsx";
import { Page, type SectionProps, Tabs } from "../ui/layout.tsx";
import { Models } from "./models.tsx";
import { AllowPrompt, Network } from "./network.tsx";
import { Servers } from "./servers.tsx";
import { SpaceAccess } from "./space-access.tsx";
import { Usage } from "./usage.tsx";

const THEME_NAMES: [Theme, string][] = [
  ["system", "As the system"],
  ["light", "Light"],
  ["dark", "Dark"],
];

const TABS = [
  { path: [], label: "General", Content: General },
  { path: ["servers"], label: "MCP", Content: Servers, isForOwner: true },
  { path: ["network"], label: "Network", Content: Network, isForOwner: true },
  { path: ["space"], label: "This space", Content: SpaceAccess },
  { path: ["usage"], label: "Usage", Content: Usage },
];

export function SettingsPage({ path }: SectionProps): VNode {
  const { isOwner } = useSession();
  const tabs = TABS.filter(({ isForOwner }) => isOwner || !isForOwner);
  const { Content = General, path: shown = [] } = tabs.find((tab) => tab.path[0] === path[0]) ?? {};
  return (
    <Page title="Settings" isNarrow>
      <Tabs
        tabs={tabs.map((tab) => [tab.label, href("settings", ...tab.path)])}
        current={href("settings", ...shown)}
      />
      {isOwner && <AllowPrompt />}
      <Content />
    </Page>
  );
}

function General(): VNode {
  const { me, workspace, signOut } = useSession();
  const [theme, setTheme] = useState(storedTheme);

  function choose(chosen: Theme): void {
    applyTheme(chosen);
    setTheme(chosen);
  }

  return (
    <>
      <h2>Models</h2>
      <Models />
      <h2>This browser</h2>
      <div class="card stack">
        <SelectField label="Theme" options={THEME_NAMES} value={theme} onChange={choose} />
        <div class="row">
          <p class="grow muted">
            Signed in as <strong>{me.name}</strong> with the scope {me.scope}, in the working space{" "}
            <strong>{workspace}</strong>. Signing out erases what you have typed and not saved.
          </p>
          <Button icon={LogOut} onClick={signOut}>
            Sign out
          </Button>
        </div>
      </div>
    </>
  );
}
