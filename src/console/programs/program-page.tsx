import { useQuery } from "@tanstack/preact-query";
import type { Client } from "anyrt/client";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useSession } from "../data/session.ts";
import type { Reply } from "../data/types.ts";
import { Button } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { DeleteButton } from "../ui/delete-button.tsx";
import { Dependents } from "../ui/dependents.tsx";
import { Notice, Show } from "../ui/notice.tsx";
import { SourceForm } from "../ui/source-form.tsx";
import type { Item } from "./catalog.ts";
import { ItemPage } from "./item-page.tsx";
import { Revisions } from "./revisions.tsx";

type Saved = Reply<Client["programs"]["save"]>;

export function ProgramPage({ item, tab = "source" }: { item: Item; tab?: string }): VNode {
  const { client, workspace, mayWrite, isAdmin, refresh, tell } = useSession();
  const { space, name, isDeleted, isUnproven, shadows } = item;
  const spec = `${space}:${name}`;
  const isOwn = space === workspace;
  const [hint, setHint] = useState<string>();

  function saved({ revision, hint }: Saved): void {
    setHint(hint);
    tell(`${name} is saved as revision ${revision}.`);
    refresh();
  }
  // Only a deploy changes an overlay's program, or a shadow of one.
  const isWritable = mayWrite && isOwn && !shadows;
  const restore = (revision: number | undefined, baseRevision: number): Promise<void> =>
    client.programs.restore(spec, revision, { baseRevision }).then(saved);

  async function triggersOfIt(): Promise<{ kind: "trigger"; name: string }[]> {
    return (await client.triggers.list())
      .filter((each) => "program" in each && [name, spec].includes(each.program) && each.state !== "done")
      .map((each) => ({ kind: "trigger", name: each.name }));
  }

  const actions = isDeleted
    ? mayWrite && (
        <Button look="primary" onClick={() => restore(undefined, 0)}>
          Restore
        </Button>
      )
    : isAdmin &&
      isOwn && (
        <DeleteButton
          name={name}
          dependents={shadows ? undefined : <Dependents of={`program ${spec}`} load={triggersOfIt} />}
          onDelete={() => client.programs.remove(spec).then(refresh)}
        >
          {shadows
            ? `The one in ${shadows} will be used again.`
            : "Its revisions are kept, so you can restore it."}
        </DeleteButton>
      );
  return (
    <ItemPage
      item={item}
      tabs={isDeleted ? ["Source", "Revisions"] : ["Source", "Listing", "Revisions"]}
      tab={tab}
      actions={actions}
    >
      {isDeleted && <Notice>It is deleted, so no cell can load it.</Notice>}
      {(hint || isUnproven) && (
        <Notice tone="wait">{hint ?? "It has not loaded without an error since it was saved."}</Notice>
      )}
      {tab === "source" && <Source spec={spec} onSaved={isWritable && !isDeleted ? saved : undefined} />}
      {tab === "listing" && <Listing spec={spec} />}
      {tab === "revisions" && (
        <Revisions
          of={`program ${spec}`}
          list={() => client.programs.revisions(spec)}
          diff={(from, to) => client.programs.diff(spec, from, to)}
          restore={isWritable ? restore : undefined}
        />
      )}
    </ItemPage>
  );
}

function Source({ spec, onSaved }: { spec: string; onSaved?(saved: Saved): void }): VNode {
  const { client, refresh } = useSession();
  const loaded = useQuery({ queryKey: ["program", spec], queryFn: () => client.programs.get(spec) });
  return (
    <Show loaded={loaded}>
      {({ entry, source, files, revision: baseRevision }) =>
        onSaved && Object.keys(files).length === 0 ? (
          <SourceForm
            of={spec}
            language="typescript"
            source={source}
            onSave={(text) =>
              client.programs.save(spec, text, { baseRevision }).finally(refresh).then(onSaved)
            }
          />
        ) : (
          Object.entries({ [entry]: source, ...files }).map(([path, text]) => (
            <details key={path} class="cell whole" open={path === entry}>
              <summary class="mono">{path}</summary>
              <Code text={text} language={path.split(".").at(-1)} />
            </details>
          ))
        )
      }
    </Show>
  );
}

function Listing({ spec }: { spec: string }): VNode {
  const { client } = useSession();
  const loaded = useQuery({ queryKey: ["listing", spec], queryFn: () => client.help(spec) });
  return (
    <>
      <p class="muted">
        What the model reads, in the prompt or from <code>help()</code>.
      </p>
      <Show loaded={loaded}>{(text) => <Code text={text} />}</Show>
    </>
  );
}
