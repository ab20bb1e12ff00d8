import type { Client } from "anyrt/client";
import { Plus, Share2 } from "lucide-preact";
import type { VNode } from "preact";
import { wrongField } from "../data/errors.ts";
import { useSession } from "../data/session.ts";
import type { Reply } from "../data/types.ts";
import { DialogButton } from "../ui/button.tsx";
import { DeleteButton } from "../ui/delete-button.tsx";
import { Dependents } from "../ui/dependents.tsx";
import { Table } from "../ui/layout.tsx";
import { Time } from "../ui/notice.tsx";
import { NameList } from "./name-list.tsx";
import { SecretForm } from "./secret-form.tsx";

type Secret = Reply<Client["secrets"]["list"]>[number];

export function AddSecret({ holder }: { holder: Client }): VNode {
  return (
    <DialogButton
      look="primary"
      icon={Plus}
      title="Add a secret"
      content={(close) => <SecretForm holder={holder} close={close} />}
    >
      Add secret
    </DialogButton>
  );
}

/** `holder` is the home, or a working space. */
export function SecretTable({ holder, secrets }: { holder: Client; secrets: Secret[] }): VNode {
  const { home, isOwner, refresh } = useSession();
  return (
    <Table columns={["Name", "Hosts", ""]}>
      {secrets.map(({ name, hosts, updatedAt, sharedWith }) => (
        <tr key={name}>
          <td>
            <code>{name}</code>
            <small>
              <Time at={updatedAt} />
            </small>
          </td>
          <td class="main">
            {hosts.join(", ") || "No host"}
            {sharedWith && (
              <small>Shared with {sharedWith.includes("*") ? "every space" : sharedWith.join(", ")}</small>
            )}
          </td>
          <td class="buttons">
            <DialogButton
              title={`Change ${name}`}
              label={`Change ${name}`}
              content={(close) => <SecretForm holder={holder} old={{ name, hosts }} close={close} />}
            >
              Change
            </DialogButton>
            {holder === home && isOwner && (
              <DialogButton
                look="icon"
                icon={Share2}
                label={`Share ${name}`}
                title={`Share ${name}`}
                content={() => <Shares name={name} spaces={sharedWith ?? []} />}
              />
            )}
            <DeleteButton
              name={name}
              dependents={
                isOwner ? (
                  <Dependents of={`secret ${name}`} load={() => holder.dependents("secret", name)} />
                ) : undefined
              }
              onDelete={() => holder.secrets.remove(name).then(refresh)}
            >
              Its value is erased for good. A program's own code may name it too.
            </DeleteButton>
          </td>
        </tr>
      ))}
    </Table>
  );
}

function Shares({ name, spaces }: { name: string; spaces: string[] }): VNode {
  const { home, workspaces } = useSession();

  /** The server would make a working space of a mistyped name. */
  async function share(space: string): Promise<void> {
    const isKnown = space === "*" || (await home.workspaces()).some((each) => each.name === space);
    if (!isKnown) throw wrongField("space", `There is no working space "${space}".`);
    await home.secrets.share(name, space);
  }

  return (
    <>
      <p>The code of customers in these working spaces may send it to its hosts. A * is every space.</p>
      <NameList
        names={spaces}
        field={{ name: "space", label: "Working space", suggestions: workspaces }}
        submit="Share"
        add={share}
        remove={(space) => home.secrets.unshare(name, space)}
      />
    </>
  );
}
