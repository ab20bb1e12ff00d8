import { useQuery } from "@tanstack/preact-query";
import { Pencil } from "lucide-preact";
import type { VNode } from "preact";
import { useSession } from "../data/session.ts";
import { go, href } from "../shell/route.ts";
import { Code } from "../ui/code.tsx";
import { DeleteButton } from "../ui/delete-button.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Show } from "../ui/notice.tsx";
import type { Item } from "./catalog.ts";
import { ItemPage } from "./item-page.tsx";
import { Revisions } from "./revisions.tsx";

const FRONT_MATTER = /^---\r?\n[\s\S]*?\n---\r?\n/;

export function SkillPage({ item, tab = "text" }: { item: Item; tab?: string }): VNode {
  const { client, mayWrite, refresh } = useSession();
  const { space, name, objectId: id } = item;
  const loaded = useQuery({
    queryKey: ["skill", space, name],
    queryFn: () => client.skills.get(space, name),
  });

  async function remove(): Promise<void> {
    await client.spaces.change(space, [{ op: "delete", id: id as string }]);
    refresh();
    go("programs");
  }

  const actions = mayWrite && id && (
    <>
      <a class="button" href={href("spaces", space, "object", id)}>
        <Pencil aria-hidden />
        Edit
      </a>
      <DeleteButton name={name} onDelete={remove}>
        It leaves the prompt. You can restore it in Spaces, under Deleted.
      </DeleteButton>
    </>
  );
  return (
    <ItemPage
      item={item}
      tabs={id ? ["Text", "Source"] : ["Text", "Source", "Revisions"]}
      tab={tab}
      actions={actions}
    >
      {tab === "revisions" ? (
        <Revisions
          of={`skill ${space} ${name}`}
          list={() => client.skills.revisions(space, name)}
          diff={(from, to) => client.skills.diff(space, name, from, to)}
        />
      ) : (
        <Show loaded={loaded}>
          {(text) =>
            tab === "source" ? <Code text={text} /> : <Markdown text={text.replace(FRONT_MATTER, "")} />
          }
        </Show>
      )}
    </ItemPage>
  );
}
