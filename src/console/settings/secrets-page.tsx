import { useQuery } from "@tanstack/preact-query";
import { KeyRound, Plus } from "lucide-preact";
import type { VNode } from "preact";
import { useSession } from "../data/session.ts";
import { useParam } from "../shell/route.ts";
import { DialogButton } from "../ui/button.tsx";
import { DeleteButton } from "../ui/delete-button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Page, Table } from "../ui/layout.tsx";
import { Empty, Show, Time } from "../ui/notice.tsx";
import { SecretForm } from "./secret-form.tsx";

export function SecretsPage(): VNode {
  const { home, refresh } = useSession();
  const secrets = useQuery({ queryKey: ["secrets"], queryFn: () => home.secrets.list() });
  // An error that names a missing secret links here.
  const [missing, setMissing] = useParam("add");
  const [host] = useParam("host");
  const add = (
    <DialogButton
      look="primary"
      icon={Plus}
      title="Add a secret"
      content={(close) => <SecretForm close={close} />}
    >
      Add secret
    </DialogButton>
  );

  return (
    <Page
      title="Secrets"
      about="A value goes only to its hosts. Nothing shows it again, to you or to a model."
      actions={add}
    >
      {missing && (
        <Dialog title="Add a secret" onClose={() => setMissing("")}>
          <SecretForm name={missing} host={host} close={() => setMissing("")} />
        </Dialog>
      )}
      <Show loaded={secrets}>
        {(all) =>
          all.length === 0 ? (
            <Empty icon={KeyRound} title="No secrets yet">
              Add an API key here, and name it in a tool. The key is put into each request outside the kernel.
            </Empty>
          ) : (
            <Table columns={["Name", "Hosts", "Set", ""]}>
              {all.map(({ name, hosts, updatedAt }) => (
                <tr key={name}>
                  <td class="mono">{name}</td>
                  <td class="main">{hosts.join(", ") || "No host"}</td>
                  <td>
                    <Time at={updatedAt} />
                  </td>
                  <td class="buttons">
                    <DialogButton
                      title={`Replace ${name}`}
                      label={`Replace ${name}`}
                      content={(close) => <SecretForm old={{ name, hosts }} close={close} />}
                    >
                      Replace
                    </DialogButton>
                    <DeleteButton name={name} onDelete={() => home.secrets.remove(name).then(refresh)}>
                      Tools and models that use it will fail until it is set again.
                    </DeleteButton>
                  </td>
                </tr>
              ))}
            </Table>
          )
        }
      </Show>
    </Page>
  );
}
