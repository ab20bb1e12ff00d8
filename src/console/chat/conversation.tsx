import type { ChatMessage } from "anyrt/client";
import { RotateCcw } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import { browserZone } from "../data/format.ts";
import { isUnderWay } from "../data/run-status.ts";
import { useSession } from "../data/session.ts";
import { useDraft } from "../data/use-draft.ts";
import { explained } from "../data/wording.ts";
import { ReleaseLink } from "../releases/release-link.tsx";
import { InterruptCard } from "../runs/interrupt-card.tsx";
import { href } from "../shell/route.ts";
import { Button } from "../ui/button.tsx";
import { PageHead } from "../ui/layout.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Badge, Notice, Problem, Time } from "../ui/notice.tsx";
import { ActivityView, Plan } from "./activity.tsx";
import { Composer } from "./composer.tsx";
import { isStored, type Live } from "./live.ts";
import { type Retry, retryOf } from "./retry.ts";
import { type Outgoing, startedTurn, useReturnedMessage } from "./sending.ts";
import type { Transcript } from "./transcript.ts";
import { Reasoning, Said, Turn } from "./turn.tsx";
import { useChat } from "./use-chat.ts";

export function Conversation({ chat }: { chat: string }): VNode {
  const { client, mayWrite } = useSession();
  const { transcript, error, isGone, live, latest, earlier, undone } = useChat(chat);
  const scroller = useRef<HTMLDivElement>(null);
  const turn = transcript?.turn && isUnderWay(transcript.turn) ? transcript.turn : undefined;
  const agent = transcript?.details.agent;
  const history = useMemo(
    () => transcript && <History transcript={transcript} onUndone={undone} />,
    [transcript],
  );
  const [, setStarted] = useDraft(startedTurn(chat), "");
  const report = transcript?.reports.get(transcript.turn?.runId ?? "");
  const files = transcript?.details.files ?? [];
  useReturnedMessage(chat, report, files);
  const retry = mayWrite && transcript && report && retryOf(report, transcript);

  async function send({ text, ...terms }: Outgoing | Retry): Promise<void> {
    setStarted((await client.chats.send(chat, text, { ...terms, timezone: browserZone() })).runId);
    // The list is laid out from its end.
    scroller.current?.scrollTo({ top: 0 });
    void latest();
  }

  return (
    <div class="chat">
      <PageHead
        title={transcript?.title ?? chat}
        back={href("chats")}
        actions={agent && <Badge>{agent}</Badge>}
      />
      {transcript && <Origins transcript={transcript} />}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keys scroll only what can take the focus */}
      <section class="scroller" ref={scroller} aria-label="Conversation" tabIndex={0}>
        <div class="messages" role="log" aria-label="Messages" aria-busy={turn?.status === "running"}>
          {transcript?.earlier && <Earlier key={transcript.earlier} onWanted={earlier} />}
          {history ?? (!error && <p class="loading">Loading…</p>)}
          {retry && (
            <div class="row">
              <Button icon={RotateCcw} onClick={() => send(retry)}>
                Retry
              </Button>
            </div>
          )}
          {transcript && turn && <Present transcript={transcript} live={live} />}
          {transcript?.waiting.map((parts, index) => (
            <Said key={index} parts={parts} files={files} isWaiting />
          ))}
          {isGone ? (
            <Notice tone="wait">
              There is no such chat. It may have been deleted, and a message would start it anew.
            </Notice>
          ) : (
            <Problem error={error} />
          )}
        </div>
      </section>
      <div class="dock">
        {transcript && <Plan steps={transcript.details.plan} />}
        {transcript && <ActivityView activity={transcript.activity} />}
        {mayWrite && (
          <Composer
            chat={chat}
            onSend={send}
            onStop={turn && (() => client.cancel(turn.runId).then(latest))}
          />
        )}
      </div>
    </div>
  );
}

/** Loads by itself when it comes into view. */
function Earlier({ onWanted }: { onWanted(): Promise<void> }): VNode {
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const observer = new IntersectionObserver(([entry]) => entry?.isIntersecting && onWanted());
    observer.observe(element.current as Element);
    return () => observer.disconnect();
  }, []);
  return (
    <div ref={element} class="earlier">
      <Button look="quiet" onClick={onWanted}>
        Show earlier messages
      </Button>
    </div>
  );
}

function Origins({ transcript: { forkedFrom, details } }: { transcript: Transcript }): VNode | null {
  if (!forkedFrom && !details.staged) return null;
  return (
    <div class="facts origins">
      {forkedFrom && (
        <a class="clip" href={href("chats", "open", forkedFrom)}>
          Forked from {forkedFrom}
        </a>
      )}
      {details.staged && <ReleaseLink {...details.staged} isStaged />}
    </div>
  );
}

function History({ transcript, onUndone }: { transcript: Transcript; onUndone(): Promise<void> }): VNode {
  const { name, messages, reports, turn, details } = transcript;
  const groups = new Map<string, ChatMessage[]>();
  let current: ChatMessage[] = [];
  for (const message of messages) {
    // A post in the middle of a turn stays in its place there.
    const key = message.role === "post" ? undefined : message.runId;
    const isInTurn = message.at <= (reports.get(current[0]?.runId ?? "")?.endedAt ?? "");
    if (key !== undefined || !(isInTurn || (turn && isUnderWay(turn) && current[0]?.runId === turn.runId))) {
      current = groups.get(key ?? message.id) ?? [];
      groups.set(key ?? message.id, current);
    }
    current.push(message);
  }
  // A turn that could not begin has stored no message.
  if (turn && !groups.has(turn.runId)) groups.set(turn.runId, []);
  return (
    <>
      {[...groups].map(([key, group]) => (
        <Turn
          key={key}
          chat={name}
          onUndone={onUndone}
          messages={group}
          report={reports.get(key)}
          files={details.files}
        />
      ))}
    </>
  );
}

/** The end of the turn that is under way. */
function Present({ transcript, live }: { transcript: Transcript; live: Live }): VNode {
  const { messages, reports, turn } = transcript;
  const { interrupts = [], wakesAt } = reports.get(turn?.runId ?? "") ?? {};
  const isWriting = live.runId === turn?.runId && !isStored(live, messages);
  return (
    <div class="turn">
      {isWriting && live.reasoning && <Reasoning text={live.reasoning} />}
      {isWriting && live.text && <Markdown text={live.text} />}
      {live.retry && (
        <Notice tone="wait">
          {explained(live.retry.reason).text} Trying again (attempt {live.retry.attempt}).
        </Notice>
      )}
      {interrupts.map((interrupt) => (
        <InterruptCard key={interrupt.id} interrupt={interrupt} isInChat />
      ))}
      {wakesAt && (
        <Notice>
          Asleep. It goes on <Time at={wakesAt} />.
        </Notice>
      )}
      {turn?.status === "running" && interrupts.length === 0 && (
        <div class="working">
          {live.effects.map(({ seq, label }) => (
            <code key={seq} class="clip">
              {label}
            </code>
          ))}
          <span class="pulse">Working…</span>
        </div>
      )}
    </div>
  );
}
