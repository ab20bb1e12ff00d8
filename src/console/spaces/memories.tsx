import { useQuery } from "@tanstack/preact-query";
import { Brain, Pencil, Plus } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { binderOf, changesOf } from "../data/bindings.ts";
import { counted } from "../data/format.ts";
import { SEARCH } from "../data/queries.ts";
import { useSession } from "../data/session.ts";
import type { Memory } from "../data/types.ts";
import { href, useFlag, useParam } from "../shell/route.ts";
import { DialogButton } from "../ui/button.tsx";
import { DeleteButton } from "../ui/delete-button.tsx";
import { CheckField, ListField, NumberField, TextField } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";
import { Page } from "../ui/layout.tsx";
import { Badge, Empty, Notice, Show, Time } from "../ui/notice.tsx";
import { usePaging } from "../ui/pager.tsx";
import { SearchForm } from "../ui/search-form.tsx";
import type { OpenSpace } from "./objects.ts";

const PAGE_MEMORIES = 50;
const CATEGORIES = ["preference", "decision", "lesson", "fact"];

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
  const { cursor, buttons } = usePaging();
  const page = useQuery({
    queryKey: [SEARCH, "memories", space, query, superseded, cursor],
    queryFn: () =>
      client.memories.list({ space, query: query || undefined, superseded, cursor, limit: PAGE_MEMORIES }),
  });

  const add = (
    <DialogButton
      look="primary"
      icon={Plus}
      title="Add a memory"
      content={(close) => <MemoryForm space={space} close={close} />}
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
                onForgotten={setHolding}
              />
            ))}
          </>
        )}
      </Show>
      {buttons(page.data?.cursor)}
    </Page>
  );
}

function MemoryCard({
  space,
  memory,
  isReadOnly,
  onForgotten,
}: {
  space: string;
  memory: Memory;
  isReadOnly: boolean;
  onForgotten(chats: string[]): void;
}): VNode {
  const { client, refresh } = useSession();
  const { id, text, category, tags, origin, confidence, uses, statedAt, sources, supersededBy } = memory;
  const chat = sources.at(-1)?.chat;
  return (
    <article class="card memory">
      <p>{supersededBy ? <del>{text}</del> : text}</p>
      <div class="row">
        {!isReadOnly && !supersededBy && (
          <DialogButton
            look="icon"
            icon={Pencil}
            label="Edit this memory"
            title="Edit this memory"
            content={(close) => <MemoryForm space={space} old={memory} close={close} />}
          />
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

function MemoryForm({ space, old, close }: { space: string; old?: Memory; close(): void }): VNode {
  const { client, refresh } = useSession();
  const [initial] = useState<Partial<Memory>>(old ?? {});
  const [draft, setDraft] = useState(initial);
  const at = binderOf(draft, setDraft);

  async function save(): Promise<void> {
    if (old) await client.memories.update(old.id, changesOf(initial, { tags: [], ...draft }), { space });
    else await client.memories.add({ text: "", ...draft }, { space });
    refresh();
    close();
  }

  return (
    <Form submit="Save" onSubmit={save} onCancel={close}>
      <TextField label="Memory" required rows={3} placeholder="Prefers trains to flights." {...at("text")} />
      <div class="fields">
        <TextField label="Category" placeholder="fact" suggestions={CATEGORIES} {...at("category")} />
        <NumberField label="Importance" placeholder="From 0 to 1" {...at("importance")} />
      </div>
      <ListField label="Tags" placeholder="travel, work" {...at("tags")} />
    </Form>
  );
}
