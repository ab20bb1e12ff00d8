// The store is the truth. Events fill the time until it has a reply, and say when to read it again.

import { useQuery, useQueryClient } from "@tanstack/preact-query";
import { ApiError, type ServerEvent } from "anyrt/client";
import { useEffect, useRef, useState } from "preact/hooks";
import { reload } from "../data/queries.ts";
import { useSession } from "../data/session.ts";
import { gathered, whileVisible } from "../data/while-visible.ts";
import { heard, type Live, QUIET } from "./live.ts";
import { type Transcript, withEarlier, withLatest } from "./transcript.ts";

const GATHER_MS = 100;
/** These change nothing in the store. */
const PASSING: ServerEvent["type"][] = ["text", "reasoning", "effect", "retry"];

interface OpenChat {
  transcript?: Transcript;
  error: unknown;
  /** It has been deleted, or never was. */
  isGone: boolean;
  live: Live;
  latest(): Promise<void>;
  earlier(): Promise<void>;
  /** As `latest`, after a turn has been undone or restored. */
  undone(): Promise<void>;
}

export function useChat(chat: string): OpenChat {
  const { client, mayWrite, refresh } = useSession();
  const queries = useQueryClient();
  const queryKey = ["transcript", chat];
  const [live, setLive] = useState<Live>(QUIET);
  /** The cursor of the earlier page that has been asked for. */
  const wanted = useRef<string>(undefined);
  const isUndone = useRef(false);

  const { data, error } = useQuery({
    queryKey,
    // Each read builds on the one before, so a long chat is not read again from its start.
    async queryFn(): Promise<Transcript> {
      const read = await withLatest(client, chat, queries.getQueryData(queryKey), isUndone.current);
      return read.earlier === wanted.current ? withEarlier(client, read) : read;
    },
    structuralSharing: false,
  });
  const isGone = error instanceof ApiError && error.code === "unknown_chat";
  const transcript = isGone ? undefined : data;
  const latest = (): Promise<void> => reload(queries, queryKey);

  function earlier(): Promise<void> {
    wanted.current = transcript?.earlier;
    return latest();
  }

  async function undone(): Promise<void> {
    isUndone.current = true;
    await latest();
    isUndone.current = false;
  }

  useEffect(() => {
    if (!transcript) return undefined;
    let { after } = transcript;
    const readSoon = gathered(latest, GATHER_MS);
    return whileVisible(async (signal) => {
      for await (const event of client.events({ chat, after, signal })) {
        after = event.seq;
        setLive((old) => heard(old, event));
        if (!PASSING.includes(event.type)) readSoon();
      }
    }, readSoon);
  }, [transcript !== undefined]);

  useEffect(() => {
    if (!transcript?.unread || document.hidden || !mayWrite) return;
    // If it fails, the chat stays unread and the next read tries again.
    client.chats.markRead(chat).then(refresh, () => {});
  }, [transcript]);

  return { transcript, error, isGone, live, latest, earlier, undone };
}
