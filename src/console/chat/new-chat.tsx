import { skipToken, useQuery } from "@tanstack/preact-query";
import { ApiError, type Client } from "anyrt/client";
import type { VNode } from "preact";
import { ContextValues } from "../agents/context-values.tsx";
import type { Definition } from "../agents/definition.ts";
import { browserZone } from "../data/format.ts";
import { useSession } from "../data/session.ts";
import { draftKey, useDraft } from "../data/use-draft.ts";
import { ModelForm } from "../settings/model-form.tsx";
import { go, href } from "../shell/route.ts";
import { PageHead } from "../ui/layout.tsx";
import { Notice, Show } from "../ui/notice.tsx";
import { PairsField } from "../ui/pairs-field.tsx";
import { Composer } from "./composer.tsx";
import { type Outgoing, startedTurn } from "./sending.ts";

const NAME_CHARS = 60;

/** A chat is named for its first words. */
async function freeName(client: Client, text: string): Promise<string> {
  const letters = [
    ...text
      .slice(0, 10 * NAME_CHARS)
      .replace(/[\s\p{Cc}]+/gu, " ")
      .trim(),
  ];
  const start = letters.slice(0, NAME_CHARS).join("").slice(0, 90).toWellFormed();
  const words = letters.length > NAME_CHARS ? `${start.replace(/ \S*$/, "")}…` : start;
  const wanted = /^\.*$/.test(words) ? "Chat" : words;
  for (let number = 1; ; number++) {
    const name = number === 1 ? wanted : `${wanted} (${number})`;
    try {
      await client.chats.get(name, { limit: 1 });
    } catch (error) {
      if (error instanceof ApiError && error.code === "unknown_chat") return name;
      throw error;
    }
  }
}

export function NewChat({ agent }: { agent?: string }): VNode {
  const session = useSession();
  const { client, drafts, isOwner, refresh } = session;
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
    const [place, attempt] = [draftKey(session, "new chat"), JSON.stringify([key, agent, text])];
    const earlier = drafts.get(place) as { attempt: string; name: string } | undefined;
    const name = earlier?.attempt === attempt ? earlier.name : await freeName(client, text);
    drafts.set(place, { attempt, name });
    return name;
  }

  async function send(message: Outgoing): Promise<void> {
    const { text, ...rest } = message;
    const terms = { ...rest, timezone: browserZone(), ...(agent && { agent, context }) };
    const { chat, runId } = await client.chats.send(await nameFor(message), text, terms);
    drafts.set(draftKey(session, "new chat"), undefined);
    drafts.set(draftKey(session, startedTurn(chat)), runId);
    discardContext();
    refresh();
    go("chats", "open", chat);
  }

  return (
    <div class="chat">
      <PageHead title="New chat" back={href("chats")} actions={<AgentChoice agent={agent} />} />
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
                <ContextValues fields={definition?.context ?? []} value={context} onChange={setContext} />
                {agent && !isOwner && (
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

function AgentChoice({ agent = "" }: { agent?: string }): VNode | null {
  const { client } = useSession();
  const { data: agents = [] } = useQuery({ queryKey: ["agents"], queryFn: () => client.agents.list() });
  if (agents.length === 0) return null;
  return (
    <select
      aria-label="Agent"
      value={agent}
      onChange={(event) => go("chats", "new", event.currentTarget.value)}
    >
      <option value="">The default agent</option>
      {agents.map(({ name }) => (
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
