import { useQuery } from "@tanstack/preact-query";
import type { VNode } from "preact";
import { useSession } from "../data/session.ts";
import { useParam } from "../shell/route.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Form } from "../ui/form.tsx";
import { Heading } from "../ui/layout.tsx";
import { Show } from "../ui/notice.tsx";
import { NameList } from "./name-list.tsx";

const ALLOWING = "Every agent and every customer's code can then send it any request, without approval.";

export function Network(): VNode {
  const { network } = useSession().home;
  const loaded = useQuery({ queryKey: ["network"], queryFn: () => network.list() });
  return (
    <Show loaded={loaded}>
      {({ allow, trusted }) => (
        <>
          <Heading
            title="Private hosts"
            about={`This machine and its local network are out of reach, until you allow a host. ${ALLOWING}`}
          />
          <NameList
            names={allow}
            field={{ name: "host", label: "Private host", placeholder: "192.168.1.20:8080" }}
            submit="Allow"
            add={(host) => network.add("allow", host)}
            remove={(host) => network.remove("allow", host)}
          />
          <Heading
            title="Trusted hosts"
            about="A model's code reaches these public hosts without approval, in every working space. A * alone is all."
          />
          <NameList
            names={trusted}
            field={{ name: "host", label: "Public host", placeholder: "*.wikipedia.org" }}
            submit="Trust"
            add={(host) => network.add("trusted", host)}
            remove={(host) => network.remove("trusted", host)}
          />
        </>
      )}
    </Show>
  );
}

/** An error about a private host links here. Anyone can write such a link, so it only asks. */
export function AllowPrompt(): VNode | null {
  const { home, refresh, tell } = useSession();
  const [host, setHost] = useParam("allow");
  if (!host) return null;
  const close = (): void => setHost("");

  async function allow(): Promise<void> {
    await home.network.add("allow", host);
    tell(`${host} is allowed.`);
    refresh();
    close();
  }

  return (
    <Dialog title={`Allow ${host}?`} onClose={close}>
      <Form submit="Allow" onSubmit={allow} onCancel={close}>
        <p>{ALLOWING} You can take that back under Settings, in Network.</p>
      </Form>
    </Dialog>
  );
}
