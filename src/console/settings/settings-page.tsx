import { useQuery } from "@tanstack/preact-query";
import { LogOut } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useSession } from "../data/session.ts";
import { applyTheme, storedTheme, type Theme } from "../shell/theme.ts";
import { Button, DialogButton } from "../ui/button.tsx";
import { SelectField } from "../ui/fields.tsx";
import { Page, Table } from "../ui/layout.tsx";
import { Show } from "../ui/notice.tsx";
import { ModelForm } from "./model-form.tsx";

const TIERS = {
  codegen: "Chats, and the code in them",
  classify: "Small, cheap judgements",
  vision: "Images and PDFs",
  embedding: "Search by meaning",
};

const THEME_NAMES: [Theme, string][] = [
  ["system", "As the system"],
  ["light", "Light"],
  ["dark", "Dark"],
];

export function SettingsPage(): VNode {
  const { me, workspace, signOut } = useSession();
  const [theme, setTheme] = useState(storedTheme);

  function choose(chosen: Theme): void {
    applyTheme(chosen);
    setTheme(chosen);
  }

  return (
    <Page title="Settings" isNarrow>
      <h2>Models</h2>
      <Models />
      <h2>This browser</h2>
      <div class="card stack">
        <SelectField label="Theme" options={THEME_NAMES} value={theme} onChange={choose} />
        <div class="row">
          <p class="grow muted">
            Signed in as <strong>{me.name}</strong> with the scope {me.scope}, in the working space{" "}
            <strong>{workspace}</strong>.
          </p>
          <Button icon={LogOut} onClick={signOut}>
            Sign out
          </Button>
        </div>
      </div>
    </Page>
  );
}

function Models(): VNode {
  const { client, isOwner, refresh } = useSession();
  const models = useQuery({ queryKey: ["models"], queryFn: () => client.models() });
  return (
    <Show loaded={models}>
      {(all) => (
        <Table columns={["Tier", "Model", ""]}>
          {Object.entries(TIERS).map(([tier, use]) => {
            const set = all.find((model) => model.tier === tier);
            const form = (close: () => void): VNode => (
              <ModelForm
                tier={tier}
                old={set}
                onDone={() => {
                  close();
                  refresh();
                }}
              />
            );
            return (
              <tr key={tier}>
                <td class="main half">
                  <strong>{tier}</strong>
                  <small>{use}</small>
                </td>
                <td class="main half">
                  {set ? <code>{`${set.provider}/${set.model}`}</code> : "Not set"}
                  {set && <small>From {set.source}</small>}
                </td>
                <td class="buttons">
                  {isOwner && (
                    <DialogButton title={`The model for ${tier}`} label={`Change ${tier}`} content={form}>
                      Change
                    </DialogButton>
                  )}
                </td>
              </tr>
            );
          })}
        </Table>
      )}
    </Show>
  );
}
