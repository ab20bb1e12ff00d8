// What the working space has of its own: credentials, and hosts that need no approval.

import { useQuery } from "@tanstack/preact-query";
import type { VNode } from "preact";
import { useSession } from "../data/session.ts";
import { DeleteButton } from "../ui/delete-button.tsx";
import { Heading, Table } from "../ui/layout.tsx";
import { Badge, Show, Time } from "../ui/notice.tsx";
import { NameList } from "./name-list.tsx";
import { AddSecret, SecretTable } from "./secret-table.tsx";

export function SpaceAccess(): VNode {
  const { client, me, mayWrite, isAdmin, workspace } = useSession();
  const isStaff = mayWrite && (me.workspace === undefined || me.staff === true);
  const hosts = useQuery({ queryKey: ["trusted hosts"], queryFn: () => client.trustedHosts.list() });
  const secrets = useQuery({
    queryKey: ["own secrets"],
    queryFn: () => client.secrets.list(),
    enabled: isAdmin,
  });
  return (
    <>
      {isAdmin && (
        <>
          <Heading
            title={`Secrets of ${workspace}`}
            about="Only this working space uses them, and each takes the place of the home's of that name."
          >
            <AddSecret holder={client} />
          </Heading>
          <Show loaded={secrets}>
            {(all) =>
              all.length > 0 ? <SecretTable holder={client} secrets={all} /> : <p class="muted">None yet.</p>
            }
          </Show>
        </>
      )}
      <SignIns />
      <Heading
        title={`Trusted hosts of ${workspace}`}
        about="A model's code reaches these public hosts without approval, in every chat here."
      />
      <Show loaded={hosts}>
        {(names) => (
          <NameList
            names={names}
            field={{ name: "host", label: "Host", placeholder: "api.example.com" }}
            submit="Trust"
            isReadOnly={!isStaff}
            add={(host) => client.trustedHosts.add(host)}
            remove={(host) => client.trustedHosts.remove(host)}
          />
        )}
      </Show>
    </>
  );
}

function SignIns(): VNode {
  const { client, mayWrite, refresh } = useSession();
  const loaded = useQuery({ queryKey: ["sign-ins"], queryFn: () => client.signIns.list() });
  return (
    <>
      <Heading title="Connected accounts" about="A customer connects one when a chat asks them to sign in." />
      <Show loaded={loaded}>
        {(all) =>
          all.length === 0 ? (
            <p class="muted">None yet.</p>
          ) : (
            <Table columns={["Service", "Changed", ""]}>
              {all.map(({ name, updatedAt, isExpired }) => (
                <tr key={name}>
                  <td class="main">
                    {name} {isExpired && <Badge tone="wait">Expired</Badge>}
                  </td>
                  <td>
                    <Time at={updatedAt} />
                  </td>
                  <td class="buttons">
                    {mayWrite && (
                      <DeleteButton
                        name={`the sign-in to ${name}`}
                        onDelete={() => client.signIns.remove(name).then(refresh)}
                      >
                        The next call asks for a new one. At the service, it stays valid until it is revoked
                        there.
                      </DeleteButton>
                    )}
                  </td>
                </tr>
              ))}
            </Table>
          )
        }
      </Show>
    </>
  );
}
