import { useQuery } from "@tanstack/preact-query";
import type { Client } from "anyrt/client";
import { Pencil, Plug } from "lucide-preact";
import type { VNode } from "preact";
import { counted } from "../data/format.ts";
import { useAction } from "../data/queries.ts";
import { useSession } from "../data/session.ts";
import type { Reply } from "../data/types.ts";
import { explained } from "../data/wording.ts";
import { Button, DialogButton } from "../ui/button.tsx";
import { DeleteButton } from "../ui/delete-button.tsx";
import { Dependents } from "../ui/dependents.tsx";
import { Heading } from "../ui/layout.tsx";
import { Badge, Empty, Notice, Show } from "../ui/notice.tsx";
import { AddServer, ChangeServer } from "./server-form.tsx";
import { SignInButton, tokenSecret } from "./server-sign-in.tsx";

type Server = Reply<Client["mcpServers"]["list"]>[number];

export function Servers(): VNode {
  const { home } = useSession();
  const loaded = useQuery({ queryKey: ["mcp servers"], queryFn: () => home.mcpServers.list() });
  return (
    <>
      <Heading title="MCP servers" about="An agent gets their tools under Add Tool, as Connector Tools.">
        <AddServer />
      </Heading>
      <Show loaded={loaded}>
        {(all) =>
          all.length === 0 ? (
            <Empty icon={Plug} title="No MCP servers yet">
              Add one by its address, and sign in if it asks you to.
            </Empty>
          ) : (
            all.map((server) => <ServerCard key={server.name} {...server} />)
          )
        }
      </Show>
    </>
  );
}

function ServerCard({ name, transport, hasToken, tools }: Server): VNode {
  const { home, refresh, tell } = useSession();
  const { error, isPending, mutate } = useAction();
  const isProcess = transport === "stdio";
  const check = (): void =>
    mutate(async () =>
      tell(`${name} has ${counted((await home.mcpServers.tools(name).finally(refresh)).length, "tool")}.`),
    );
  return (
    <section class="card tool" aria-label={name}>
      <Plug aria-hidden />
      <header class="row">
        <h3 class="mono">{name}</h3>
        {hasToken && <Badge tone="good">Signed in</Badge>}
        <span class="grow" />
        {!isProcess && (
          <DialogButton
            look="icon"
            icon={Pencil}
            label={`Edit ${name}`}
            title={`Edit ${name}`}
            isWide
            content={(close) => <ChangeServer name={name} close={close} />}
          />
        )}
        <DeleteButton
          name={name}
          dependents={<Dependents of={`server ${name}`} load={() => home.dependents("mcpServer", name)} />}
          onDelete={() => home.mcpServers.remove(name).then(refresh)}
        >
          It is taken out of anyrt.yaml. Its sign-in and its keys stay under Secrets.
        </DeleteButton>
      </header>
      <p class="muted">
        {tools === undefined ? "It has not listed its tools yet." : `${counted(tools, "tool")}.`}{" "}
        {isProcess && "It is a command on this machine, which only anyrt.yaml can change."}
      </p>
      {error && <Notice tone="bad">{explained(error).text}</Notice>}
      <footer class="row">
        <Button label={`Check ${name}`} onClick={check}>
          {isPending ? "Checking…" : "Check"}
        </Button>
        {!isProcess && <SignInButton server={name} onSignedIn={check} />}
        {hasToken && (
          <Button onClick={() => home.secrets.remove(tokenSecret(name)).then(refresh)}>Sign out</Button>
        )}
      </footer>
    </section>
  );
}
