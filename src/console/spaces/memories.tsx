import { useQuery } from "@tanstack/preact-query";
import { Brain, Pencil, Plus } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { counted } from "../data/format.ts";
import { SEARCH } from "../data/queries.ts";
import { useSession } from "../data/session.ts";
import type { Memory } from "../data/types.ts";
import { href, useFlag, useParam } from "../shell/route.ts";
import { DialogButton, IconButton } from "../ui/button.tsx";
import { DeleteButton } from "../ui/delete-button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { CheckField } from "../ui/fields.tsx";
import { Page } from "../ui/layout.tsx";
import { Badge, Empty, Notice, Show, Time } from "../ui/notice.tsx";
import { usePaging } from "../ui/pager.tsx";
import { SearchForm } from "../ui/search-form.tsx";
import { MemoryForm } from "./memory-form.tsx";
import type { OpenSpace } from "./objects.ts";

const PAGE_MEMORIES = 50;

const ORIGINS: Record<Memory["origin"], string> = {
  user: "Added by a person",
  agent: "Saved by the agent",
  extraction: "Drawn from a chat",
  reflection: "Drawn from other memories",
};

export function Memories({ space: { name: space, isReadOnly } }: { space: OpenSpace }): VNode {
  const { client } = useSession();
  const [query, setQuery] = useParam("q");
  const [superseded, setSuperseded] = useFlag("corrected");
  const [holding, setHolding] = useState<string[]>([]);
  // Not in its card, which goes when the memory is corrected elsewhere.
  const [edited, setEdited] = useState<Memory>();
  const { cursor, buttons } = usePaging();
  const page = useQuery({
    queryKey: [SEARCH, "memories", space, query, superseded, cursor],
    queryFn: () =>
      client.memories.list({ space, query: query || undefined, superseded, cursor, limit: PAGE_MEMORIES }),
    // A search by meaning calls a model, so only a change made here repeats it.
    staleTime: query ? "static" : 0,
  });
  const changed = (): void => void (query && page.refetch());

  function forgotten(chats: string[]): void {
    setHolding(chats);
    changed();
  }

  const add = (
    <DialogButton
      look="primary"
      icon={Plus}
      title="Add a memory"
      content={(close) => <MemoryForm space={space} onSaved={changed} close={close} />}
    >
      Add memory
    </DialogButton>
  );
  return (
    <Page
      title="Memories"
      about="What the agent may recall before a turn."
      actions={!isReadOnly && add}
      back={href("spaces", space)}
      isNarrow
    >
      <div class="row loose">
        <SearchForm label="Search memories" query={query} onSearch={setQuery} />
        <CheckField label="Show corrected ones" value={superseded} onChange={setSuperseded} />
      </div>
      {edited && (
        <Dialog title="Edit this memory" onClose={() => setEdited(undefined)}>
          <MemoryForm space={space} old={edited} onSaved={changed} close={() => setEdited(undefined)} />
        </Dialog>
      )}
      {holding.length > 0 && (
        <Notice>The memory is forgotten. These chats still hold its words: {holding.join(", ")}.</Notice>
      )}
      <Show loaded={page}>
        {({ memories, notice }) => (
          <>
            {notice && <small>{notice}</small>}
            {memories.length === 0 && (
              <Empty icon={Brain} title={query ? "No memory matches" : "No memories yet"}>
                Tell the agent in a chat what to remember, or add a memory here.
              </Empty>
            )}
            {memories.map((memory) => (
              <MemoryCard
                key={memory.id}
                space={space}
                memory={memory}
                isReadOnly={isReadOnly}
                onEdit={() => setEdited(memory)}
                onForgotten={forgotten}
              />
            ))}
          </>
        )}
      </Show>
      {buttons(page.data?.cursor)}
    </Page>
  );
}

interface CardProps {
  space: string;
  memory: Memory;
  isReadOnly: boolean;
  onEdit(): void;
  onForgotten(chats: string[]): void;
}

function MemoryCard({ space, memory, isReadOnly, onEdit, onForgotten }: CardProps): VNode {
  const { client, refresh } = useSession();
  const { id, text, category, tags, origin, confidence, uses, statedAt, sources, supersededBy } = memory;
  const chat = sources.at(-1)?.chat;
  return (
    <article class="card memory">
      <p>{supersededBy ? <del>{text}</del> : text}</p>
      <div class="row">
        {!isReadOnly && !supersededBy && (
          <IconButton icon={Pencil} label="Edit this memory" onClick={onEdit} />
        )}
        {!isReadOnly && (
          <DeleteButton
            name="this memory"
            onDelete={() =>
              client.memories
                .forget(id, { space })
                .then(({ chats }) => onForgotten(chats))
                .then(refresh)
            }
          >
            It is erased for good, with its earlier versions and the insights drawn from it.
          </DeleteButton>
        )}
      </div>
      <div class="facts">
        <span class="items">
          <Badge tone="busy">{category}</Badge>
          {tags.map((tag) => (
            <Badge key={tag}>{tag}</Badge>
          ))}
        </span>
        <span>
          {chat ? <a href={href("chats", "open", chat)}>{ORIGINS[origin]}</a> : ORIGINS[origin]}{" "}
          <Time at={statedAt} />
        </span>
        <span>{Math.round(100 * confidence)}% sure</span>
        {uses > 0 && <span>Recalled {counted(uses, "time")}</span>}
      </div>
    </article>
  );
}
