import { useQuery } from "@tanstack/preact-query";
import { Blocks, Plus } from "lucide-preact";
import type { VNode } from "preact";
import { hasWords } from "../data/format.ts";
import { useSession } from "../data/session.ts";
import { href, useParam, withParams } from "../shell/route.ts";
import { SearchBox } from "../ui/fields.tsx";
import { ListItem, Page, type SectionProps, Split } from "../ui/layout.tsx";
import { Badge, Empty, Forbidden, Show } from "../ui/notice.tsx";
import { type Item, isShipped, loadCatalog } from "./catalog.ts";
import { NewProgram } from "./new-program.tsx";
import { ProgramPage } from "./program-page.tsx";
import { PromptView } from "./prompt.tsx";
import { SkillPage } from "./skill-page.tsx";

export function ProgramsPage({ path }: SectionProps): VNode {
  const { client, workspace, mayWrite } = useSession();
  const catalog = useQuery({ queryKey: ["catalog"], queryFn: () => loadCatalog(client, workspace) });
  const [search, setSearch] = useParam("q");
  const [kind, space, name, tab] = path;
  const open = catalog.data?.find((item) => item.kind === kind && item.space === space && item.name === name);

  const action = mayWrite && (
    <a class="button icon" href={href("programs", "new")} aria-label="New program" title="New program">
      <Plus aria-hidden />
    </a>
  );
  const list = (
    <>
      <SearchBox label="Filter programs and skills" value={search} onChange={setSearch} />
      <ListItem
        to={href("programs", "prompt")}
        isCurrent={kind === "prompt"}
        title="System prompt"
        about="As the model sees it"
      />
      <Show loaded={catalog}>
        {(all) => (
          <Groups
            items={all.filter((item) => hasWords(`${item.name} ${item.about}`, search))}
            open={open}
            search={search}
          />
        )}
      </Show>
    </>
  );

  function detail(): VNode | undefined {
    const key = `${space} ${name}`;
    if (kind === "new") return mayWrite ? <NewProgram /> : <Forbidden />;
    if (kind === "prompt")
      return (
        <Page
          title="System prompt"
          about="Of the default agent. Each agent's is in its own Prompt tab."
          back={href("programs")}
          isNarrow
        >
          <PromptView />
        </Page>
      );
    if (open?.kind === "program") return <ProgramPage key={key} item={open} tab={tab} />;
    if (open) return <SkillPage key={key} item={open} tab={tab} />;
    if (!catalog.data) return undefined;
    return (
      <Empty
        icon={Blocks}
        title={name === undefined ? "Pick a program or a skill" : `No ${name} in ${space}`}
      >
        A program is code that a cell loads with <code>use()</code>, and a skill is text that the model reads.
        The agent writes its own, and <code>anyrt deploy</code> adds yours.
      </Empty>
    );
  }
  return (
    <Split title="Programs and skills" action={action} list={list} isOpen={kind !== undefined}>
      {kind === undefined && <h1 class="unseen">Programs and skills</h1>}
      {detail()}
    </Split>
  );
}

/** What ships is folded away, unless it is searched or open. */
function Groups({ items, open, search }: { items: Item[]; open?: Item; search: string }): VNode {
  if (items.length === 0) return <p class="muted">Nothing matches.</p>;
  const groups = Map.groupBy(
    items,
    ({ kind, space }) => `${kind === "program" ? "Programs" : "Skills"} in ${space}`,
  );
  return (
    <>
      {[...groups].map(([title, members]) => (
        <details
          key={title}
          open={search.trim() !== "" || members.some((item) => item === open || !isShipped(item.space))}
        >
          <summary>
            <span class="grow clip">{title}</span>
            {members.length}
          </summary>
          {members.map((item, index) => (
            <ListItem
              key={index}
              to={withParams(href("programs", item.kind, item.space, item.name), { q: search })}
              isCurrent={item === open}
              title={item.name}
              about={item.about}
              mark={<Mark item={item} />}
            />
          ))}
        </details>
      ))}
    </>
  );
}

function Mark({ item }: { item: Item }): VNode | null {
  if (item.isDeleted) return <Badge>deleted</Badge>;
  if (item.shadowedBy) return <Badge>shadowed</Badge>;
  if (item.shadows) return <Badge tone="wait">shadows</Badge>;
  return item.isUnproven ? <Badge tone="bad">unproven</Badge> : null;
}
