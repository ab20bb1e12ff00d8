import { useQuery } from "@tanstack/preact-query";
import { KeyRound } from "lucide-preact";
import type { VNode } from "preact";
import { useSession } from "../data/session.ts";
import { href, useParam } from "../shell/route.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Page } from "../ui/layout.tsx";
import { Empty, Show } from "../ui/notice.tsx";
import { SecretForm } from "./secret-form.tsx";
import { AddSecret, SecretTable } from "./secret-table.tsx";

export function SecretsPage(): VNode {
  const { home, workspace } = useSession();
  const secrets = useQuery({ queryKey: ["secrets"], queryFn: () => home.secrets.list() });
  // An error that names a missing secret links here.
  const [missing, setMissing] = useParam("add");
  const [host] = useParam("host");
  return (
    <Page
      title="Secrets"
      about="A value goes only to its hosts. Nothing shows it again, to you or to a model."
      actions={<AddSecret holder={home} />}
    >
      {missing && (
        <Dialog title="Add a secret" onClose={() => setMissing("")}>
          <SecretForm holder={home} name={missing} host={host} close={() => setMissing("")} />
        </Dialog>
      )}
      <Show loaded={secrets}>
        {(all) =>
          all.length === 0 ? (
            <Empty icon={KeyRound} title="No secrets yet">
              Add an API key here, and name it in a tool. The key is put into each request outside the kernel.
            </Empty>
          ) : (
            <SecretTable holder={home} secrets={all} />
          )
        }
      </Show>
      <p class="muted">
        These are the whole home's. The working space {workspace} can have{" "}
        <a href={href("settings", "space")}>its own</a>.
      </p>
    </Page>
  );
}
