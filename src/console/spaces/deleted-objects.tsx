import { useQuery } from "@tanstack/preact-query";
import { Trash2 } from "lucide-preact";
import type { VNode } from "preact";
import { useSession } from "../data/session.ts";
import { href } from "../shell/route.ts";
import { Button } from "../ui/button.tsx";
import { Page, Table } from "../ui/layout.tsx";
import { Empty, Show, Time } from "../ui/notice.tsx";
import { usePaging } from "../ui/pager.tsx";
import { type OpenSpace, PAGE_OBJECTS, titleOf, typeName } from "./objects.ts";

export function DeletedObjects({ space }: { space: OpenSpace }): VNode {
  const { client, refresh } = useSession();
  const { cursor, buttons } = usePaging();
  const page = useQuery({
    queryKey: ["deleted", space.name, cursor],
    queryFn: () =>
      client.spaces.query(space.name, { deleted: true, sort: "-updatedAt", cursor, limit: PAGE_OBJECTS }),
  });
  const restore = (id: string): Promise<void> =>
    client.spaces.change(space.name, [{ op: "restore", id }]).then(refresh);
  return (
    <Page title="Deleted" back={href("spaces", space.name)}>
      <Show loaded={page}>
        {({ objects }) =>
          objects.length === 0 ? (
            <Empty icon={Trash2} title="Nothing is deleted">
              What you or the agent delete in this space can be restored from here.
            </Empty>
          ) : (
            <Table columns={["Name", "Type", "Deleted", ""]}>
              {objects.map((object) => (
                <tr key={object.id}>
                  <td class="main clip">{titleOf(object)}</td>
                  <td>{typeName(space, object.type)}</td>
                  <td>
                    <Time at={object.updatedAt} />
                  </td>
                  <td class="buttons">
                    <Button label={`Restore ${titleOf(object)}`} onClick={() => restore(object.id)}>
                      Restore
                    </Button>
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
