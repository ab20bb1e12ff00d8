import { skipToken, useQuery } from "@tanstack/preact-query";
import type { VNode } from "preact";
import { ContextValues } from "../agents/context-values.tsx";
import type { Definition } from "../agents/definition.ts";
import { browserZone } from "../data/format.ts";
import { useSession } from "../data/session.ts";
import { draftKey, useDraft } from "../data/use-draft.ts";
import { stagedAgents } from "../releases/release.ts";
import { ModelForm } from "../settings/model-form.tsx";
import { go, href, keepingParams, useParam } from "../shell/route.ts";
import { PageHead } from "../ui/layout.tsx";
import { Notice, Show } from "../ui/notice.tsx";
import { PairsField } from "../ui/pairs-field.tsx";
import { Composer } from "./composer.tsx";
import { freeName } from "./free-name.ts";
import { type Outgoing, startedTurn } from "./sending.ts";

export function NewChat({ agent }: { agent?: string }): VNode {
  const session = useSession();
  const { client, drafts, isOwner, refresh } = session;
  const staged = useParam("staged")[0] || undefined;
  const models = useQuery({ queryKey: ["models"], queryFn: () => client.models() });
  // Only the owner may read a definition.
  const { data: definition } = useQuery({
    queryKey: ["definition", agent],
    queryFn:
      agent && isOwner ? async () => (await client.agents.get(agent)).definition as Definition : skipToken,
  });
  const [context, setContext, discardContext] = useDraft<Record<string, string>>(
    `context ${agent ?? ""}`,
    {},
  );

  // A message that is sent again must go to the same chat, which its first sending may have made.
  async function nameFor({ text, key }: Outgoing): Promise<string> {
    const [place, attempt] = [draftKey(session, "new chat"), JSON.stringify([key, agent, staged, text])];
    const earlier = drafts.get(place) as { attempt: string; name: string } | undefined;
    const name = earlier?.attempt === attempt ? earlier.name : await freeName(client, text);
    drafts.set(place, { attempt, name });
    return name;
  }

  async function send(message: Outgoing): Promise<void> {
    const { text, ...rest } = message;
    const terms = { ...rest, staged, timezone: browserZone(), ...(agent && { agent, context }) };
    const { chat, runId } = await client.chats.send(await nameFor(message), text, terms);
    drafts.set(draftKey(session, "new chat"), undefined);
    drafts.set(draftKey(session, startedTurn(chat)), runId);
    discardContext();
    refresh();
    go("chats", "open", chat);
  }

  return (
    <div class="chat">
      <PageHead
        title="New chat"
        back={href("chats")}
        actions={<AgentChoice agent={agent} staged={staged} />}
      />
      <div class="welcome">
        <Show loaded={models}>
          {(all) => {
            const model = all.find(({ tier }) => tier === "codegen");
            const hasOwn = definition?.model !== undefined;
            if (!model && !hasOwn) return <FirstModel />;
            return (
              <>
                <h2>{agent ? `Chat with ${agent}` : "What should we work on?"}</h2>
                <p class="muted">
                  {definition?.description ??
                    "The agent answers by writing code. You see each cell, and all that it changes."}
                </p>
                {staged && (
                  <Notice tone="wait">
                    This chat tries the staged release of {staged}, with real data and real tools.
                  </Notice>
                )}
                <ContextValues fields={definition?.context ?? []} value={context} onChange={setContext} />
                {agent && (!isOwner || (staged && !definition)) && (
                  <PairsField
                    label="Context"
                    placeholder="name: value, if the agent needs any"
                    value={context}
                    onChange={(pairs) => setContext(pairs ?? {})}
                  />
                )}
                <Composer
                  chat=""
                  onSend={send}
                  note={model && !hasOwn ? `${model.provider}/${model.model}` : undefined}
                />
              </>
            );
          }}
        </Show>
      </div>
    </div>
  );
}

function AgentChoice({ agent = "", staged }: { agent?: string; staged?: string }): VNode | null {
  const { client, home } = useSession();
  const { data: agents = [] } = useQuery({ queryKey: ["agents"], queryFn: () => client.agents.list() });
  const { data: added = [] } = useQuery({
    queryKey: ["staged agents", staged],
    queryFn: staged ? () => stagedAgents(home, staged) : skipToken,
  });
  const names = new Set([...agents.map(({ name }) => name), ...added]);
  if (names.size === 0) return null;
  return (
    <select
      aria-label="Agent"
      value={agent}
      onChange={(event) => location.assign(keepingParams(href("chats", "new", event.currentTarget.value)))}
    >
      <option value="">The default agent</option>
      {[...names].map((name) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
}

function FirstModel(): VNode {
  const { isOwner, refresh } = useSession();
  return (
    <>
      <h2>First, add a model</h2>
      <p class="muted">
        A chat needs a model to write its code. The <a href={href("notebook")}>notebook</a> works without one.
      </p>
      {isOwner ? (
        <div class="card">
          <ModelForm tier="codegen" onDone={refresh} />
        </div>
      ) : (
        <Notice>Only the owner of this server can add one.</Notice>
      )}
    </>
  );
}
