import { keepPreviousData, useQuery } from "@tanstack/preact-query";
import { ListChecks, SlidersHorizontal } from "lucide-preact";
import type { VNode } from "preact";
import { useSession } from "../data/session.ts";
import type { SpaceObject } from "../data/types.ts";
import { go, href } from "../shell/route.ts";
import { DialogButton } from "../ui/button.tsx";
import { DeleteButton } from "../ui/delete-button.tsx";
import { FileView } from "../ui/file.tsx";
import { Page } from "../ui/layout.tsx";
import { LinkContext } from "../ui/markdown.tsx";
import { Show, Time } from "../ui/notice.tsx";
import { Body } from "./body.tsx";
import { MiniApp } from "./mini-app.tsx";
import { linksOf } from "./note-links.tsx";
import { ObjectForm } from "./object-form.tsx";
import { MINI_APP, type OpenSpace, PROPOSAL, titleOf, typeName } from "./objects.ts";
import { PropertyValue } from "./properties.tsx";
import { Proposal } from "./proposal.tsx";
import { Propose } from "./propose.tsx";

const POLL_MS = 3000;

interface Props {
  space: OpenSpace;
  object: SpaceObject;
}

export function ObjectPage({ space, id }: { space: OpenSpace; id: string }): VNode {
  const { client } = useSession();
  const loaded = useQuery({
    queryKey: ["object", space.name, id],
    queryFn: async () => ({ askedAt: performance.now(), object: await client.spaces.get(space.name, id) }),
    refetchInterval: POLL_MS,
  });
  const object = loaded.data?.object;

  const facts = object && (
    <div class="facts">
      <a href={href("spaces", space.name, "type", object.type)}>{typeName(space, object.type)}</a>
      <span>
        Changed <Time at={object.updatedAt} />
      </span>
      <code>{id}</code>
    </div>
  );
  return (
    <Page
      title={object ? titleOf(object) : id}
      about={facts}
      actions={object && !space.isReadOnly && <Actions space={space} object={object} />}
      back={href("spaces", space.name, "type", object?.type ?? "page")}
      isNarrow={object?.type !== MINI_APP}
    >
      <Show loaded={loaded}>
        {({ object, askedAt }) => {
          if (object.type === MINI_APP) return <MiniApp space={space.name} app={object} />;
          if (object.type === PROPOSAL) return <Proposal space={space} proposal={object} />;
          return <Content space={space} object={object} askedAt={askedAt} />;
        }}
      </Show>
    </Page>
  );
}

function Actions({ space, object }: Props): VNode {
  const { client, refresh } = useSession();
  const type = space.types.find(({ xKey }) => xKey === object.type);
  const isPlain = object.type !== MINI_APP && object.type !== PROPOSAL;

  async function remove(): Promise<void> {
    await client.spaces.change(space.name, [{ op: "delete", id: object.id }]);
    go("spaces", space.name, "type", object.type);
    refresh();
  }

  return (
    <>
      {isPlain && type && (
        <DialogButton
          icon={SlidersHorizontal}
          title="Name and properties"
          content={(close) => <ObjectForm space={space.name} type={type} object={object} close={close} />}
        >
          Properties
        </DialogButton>
      )}
      {isPlain && (
        <DialogButton
          look="icon"
          icon={ListChecks}
          label="Propose facts"
          title="Propose facts"
          content={(close) => <Propose space={space.name} id={object.id} close={close} />}
        />
      )}
      <DeleteButton name={titleOf(object)} onDelete={remove}>
        You can restore it from Deleted.
      </DeleteButton>
    </>
  );
}

function Content({ space, object, askedAt }: Props & { askedAt: number }): VNode {
  const { client } = useSession();
  const { data: related } = useQuery({
    queryKey: ["links", space.name, object.id, object.updatedAt],
    queryFn: () => client.spaces.links(space.name, object.id),
    placeholderData: keepPreviousData,
  });
  const type = space.types.find(({ xKey }) => xKey === object.type);
  const set = (type?.properties ?? []).filter(({ xKey }) => Object.hasOwn(object.properties, xKey));
  const backlinks = new Map(related?.backlinks.map((link) => [link.id as string, link]));

  return (
    <>
      {set.length > 0 && (
        <dl class="pairs">
          {set.flatMap((property) => [
            <dt key={property.xKey}>{property.name || property.xKey}</dt>,
            <dd key={`${property.xKey} value`}>
              <PropertyValue space={space.name} property={property} object={object} />
            </dd>,
          ])}
        </dl>
      )}
      <LinkContext.Provider value={linksOf(space.name, object, related?.targets ?? [])}>
        <Body space={space} object={object} askedAt={askedAt} />
      </LinkContext.Provider>
      <div class="row">
        {object.files?.map((file) => (
          <FileView key={file.name} file={file} />
        ))}
      </div>
      {backlinks.size > 0 && (
        <p class="facts">
          Linked from
          {[...backlinks].map(([id, link]) => (
            <a key={id} href={href("spaces", space.name, "object", id)}>
              {titleOf(link)}
            </a>
          ))}
        </p>
      )}
    </>
  );
}
