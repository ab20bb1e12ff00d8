import { Pencil, Plus } from "lucide-preact";
import type { VNode } from "preact";
import { useSession } from "../data/session.ts";
import type { ObjectType } from "../data/types.ts";
import { asLastSeen, go, href } from "../shell/route.ts";
import { DialogButton } from "../ui/button.tsx";
import { DeleteButton } from "../ui/delete-button.tsx";
import { Heading, Page, Table } from "../ui/layout.tsx";
import { Badge } from "../ui/notice.tsx";
import { KIND_NAMES, PropertyForm, TypeForm } from "./type-forms.tsx";

export function NewType({ space }: { space: string }): VNode {
  return (
    <DialogButton
      look="quiet"
      icon={Plus}
      title="New type"
      content={(close) => <TypeForm space={space} close={close} />}
    >
      New type
    </DialogButton>
  );
}

export function TypePage({ space, type }: { space: string; type: ObjectType }): VNode {
  const { client, refresh } = useSession();
  const table = href("spaces", space, "type", type.xKey);

  async function remove(): Promise<void> {
    await client.spaces.removeType(space, type.xKey);
    go("spaces", space);
    refresh();
  }

  const actions = (
    <>
      <a class="button" href={asLastSeen(table)}>
        Show the objects
      </a>
      <DialogButton
        icon={Pencil}
        title={`Edit ${type.name}`}
        content={(close) => <TypeForm space={space} old={type} close={close} />}
      >
        Rename
      </DialogButton>
      <DeleteButton name={`the type ${type.name}`} onDelete={remove}>
        This works only while no object has it, so that nothing is lost.
      </DeleteButton>
    </>
  );
  return (
    <Page title={`The type ${type.name}`} about={type.description} actions={actions} back={table} isNarrow>
      <Heading title="Properties" about="Each object also has a name and a text.">
        <DialogButton
          look="primary"
          icon={Plus}
          title="Add a property"
          content={(close) => <PropertyForm space={space} type={type} close={close} />}
        >
          Add property
        </DialogButton>
      </Heading>
      {type.properties.length > 0 && (
        <Table columns={["Name", "Key", "Kind", ""]}>
          {type.properties.map((property) => {
            const { xKey, kind, options, required, description } = property;
            const name = property.name || xKey;
            return (
              <tr key={xKey}>
                <td class="main">
                  {name} {required && <Badge tone="wait">required</Badge>}
                  <small>{[description, options?.join(", ")].filter(Boolean).join(" · ")}</small>
                </td>
                <td class="mono">{xKey}</td>
                <td>{KIND_NAMES[kind]}</td>
                <td class="buttons">
                  <DialogButton
                    look="icon"
                    icon={Pencil}
                    label={`Edit ${name}`}
                    title={`Edit ${name}`}
                    content={(close) => (
                      <PropertyForm space={space} type={type} old={property} close={close} />
                    )}
                  />
                  <DeleteButton
                    name={name}
                    onDelete={() =>
                      client.spaces.removeType(space, type.xKey, { property: xKey }).then(refresh)
                    }
                  >
                    This works only while no object has a value for it, so that nothing is lost.
                  </DeleteButton>
                </td>
              </tr>
            );
          })}
        </Table>
      )}
    </Page>
  );
}
