import { keepPreviousData, useQuery } from "@tanstack/preact-query";
import { AppWindow, ArrowDown, ArrowUp, FileText, ListChecks, Plus, Settings2 } from "lucide-preact";
import type { VNode } from "preact";
import { browserZone } from "../data/format.ts";
import { SEARCH } from "../data/queries.ts";
import { useSession } from "../data/session.ts";
import type { ObjectType } from "../data/types.ts";
import { go, href, useParam } from "../shell/route.ts";
import { DialogButton } from "../ui/button.tsx";
import { Page, Table } from "../ui/layout.tsx";
import { Empty, Show, Time } from "../ui/notice.tsx";
import { usePaging } from "../ui/pager.tsx";
import { SearchForm } from "../ui/search-form.tsx";
import { conditionsIn, filterOf } from "./conditions.ts";
import { ObjectForm } from "./object-form.tsx";
import { MINI_APP, type OpenSpace, PAGE_OBJECTS, PROPOSAL, titleOf } from "./objects.ts";
import { PropertyValue } from "./properties.tsx";
import { TableFilter } from "./table-filter.tsx";

const MAX_COLUMNS = 12;
const UNORDERED = ["tags", "links"];

interface Props {
  space: OpenSpace;
  typeKey: string;
  /** Set for a type whose objects only a program makes. */
  title?: string;
}

export function ObjectTable({ space, typeKey, title }: Props): VNode {
  const { client } = useSession();
  const type = space.types.find(({ xKey }) => xKey === typeKey);
  const [sort, setSort] = useParam("sort", "-updatedAt");
  const { cursor, buttons } = usePaging();
  const [words, setWords] = useParam("q");
  const [where, setWhere] = useParam("where", "[]");
  const conditions = conditionsIn(where);
  const filter = filterOf(words, conditions);
  const page = useQuery({
    queryKey: [SEARCH, "table", space.name, type?.xKey, filter, sort, cursor],
    // A space has the type of mini apps, or of proposals, only once it has had one, and refuses a query for it until then.
    queryFn: async () =>
      type
        ? client.spaces.query(space.name, {
            type: typeKey,
            filter,
            sort,
            cursor,
            limit: PAGE_OBJECTS,
            timezone: browserZone(),
          })
        : { objects: [], cursor: undefined },
    // The headings stay, and so does the focus on the one that was pressed.
    placeholderData: keepPreviousData,
  });
  const shown = (type?.properties ?? []).filter(({ kind }) => kind !== "json").slice(0, MAX_COLUMNS);

  function sorter(label: string, key: string): VNode {
    const [Icon, way] =
      sort === key ? [ArrowUp, "ascending"] : sort === `-${key}` ? [ArrowDown, "descending"] : [];
    return (
      <button type="button" class="sorter" onClick={() => setSort(sort === key ? `-${key}` : key)}>
        {label}
        {Icon && <Icon role="img" aria-label={way} />}
      </button>
    );
  }
  const columns = [
    sorter("Name", "name"),
    ...shown.map(({ xKey, name, kind }) =>
      UNORDERED.includes(kind) ? name || xKey : sorter(name || xKey, xKey),
    ),
    sorter("Changed", "updatedAt"),
  ];

  return (
    <Page
      title={title ?? type?.name ?? typeKey}
      about={!title && type?.description}
      back={href("spaces", space.name)}
      actions={type && !title && !space.isReadOnly && <Actions space={space} type={type} />}
    >
      <div class="row filters">
        <SearchForm label="Filter by name" query={words} onSearch={setWords} />
        <TableFilter
          space={space.name}
          typeKey={typeKey}
          properties={type?.properties ?? []}
          value={conditions}
          onChange={(next) => setWhere(JSON.stringify(next))}
        />
      </div>
      <Show loaded={page}>
        {({ objects }) =>
          objects.length === 0 ? (
            <NoObjects typeKey={typeKey} isReadOnly={space.isReadOnly} isFiltered={filter !== undefined} />
          ) : (
            <Table columns={columns}>
              {objects.map((object) => (
                <tr key={object.id}>
                  <td class="main clip">
                    <a href={href("spaces", space.name, "object", object.id)}>{titleOf(object)}</a>
                  </td>
                  {shown.map((property) => (
                    <td key={property.xKey} class="brief clip">
                      <PropertyValue space={space.name} property={property} object={object} />
                    </td>
                  ))}
                  <td>
                    <Time at={object.updatedAt} />
                  </td>
                </tr>
              ))}
            </Table>
          )
        }
      </Show>
      {buttons(page.data?.cursor)}
    </Page>
  );
}

function Actions({ space, type }: { space: OpenSpace; type: ObjectType }): VNode {
  return (
    <>
      <a class="button" href={href("spaces", space.name, "properties", type.xKey)}>
        <Settings2 aria-hidden />
        Edit type
      </a>
      <DialogButton
        look="primary"
        icon={Plus}
        title={`New ${type.name}`}
        content={(close) => (
          <ObjectForm
            space={space.name}
            type={type}
            close={close}
            onSaved={(id) => go("spaces", space.name, "object", id)}
          />
        )}
      >
        New {type.name}
      </DialogButton>
    </>
  );
}

function NoObjects(props: { typeKey: string; isReadOnly: boolean; isFiltered: boolean }): VNode {
  const { typeKey, isReadOnly, isFiltered } = props;
  if (isFiltered)
    return (
      <Empty icon={FileText} title="Nothing matches">
        Remove a filter, or try other words.
      </Empty>
    );
  const chat = <a href={href("chats", "new")}>chat</a>;
  if (typeKey === MINI_APP)
    return (
      <Empty icon={AppWindow} title="No mini apps yet">
        Ask for one in a {chat}, such as a habit tracker. It opens here, with no network and nothing but its
        own state.
      </Empty>
    );
  if (typeKey === PROPOSAL)
    return (
      <Empty icon={ListChecks} title="No proposals yet">
        Open a page that holds a transcript, and choose Propose facts. No note changes until you have reviewed
        them.
      </Empty>
    );
  return (
    <Empty icon={FileText} title="Nothing here yet">
      {isReadOnly ? "You can only read this space." : <>Add one here, or ask for it in a {chat}.</>}
    </Empty>
  );
}
