// A save adds to a type and takes nothing away. What no object uses is removed by a request of its own.

import type { VNode } from "preact";
import { flag } from "../data/bindings.ts";
import { wrongField } from "../data/errors.ts";
import { useSession } from "../data/session.ts";
import type { ObjectType, Property } from "../data/types.ts";
import { type FormEdit, type Onto, useFormEdit } from "../data/use-form-edit.ts";
import { go } from "../shell/route.ts";
import { Chips } from "../ui/chips.tsx";
import { EditForm } from "../ui/edit-form.tsx";
import { CheckField, ListField, SelectField, TextField } from "../ui/fields.tsx";

export const KIND_NAMES: Record<Property["kind"], string> = {
  text: "Text",
  number: "Number",
  boolean: "Yes or no",
  date: "Date",
  select: "One choice",
  tags: "Tags",
  link: "A link",
  links: "Links",
  json: "JSON",
};

interface Named {
  xKey?: string;
  name?: string;
  description?: string;
}

type PropertyValues = Named & Pick<Property, "kind" | "required"> & { added?: string[] };

function keyOf({ xKey, name = "" }: Named): string {
  const words = name.toLowerCase().match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu) ?? [];
  return xKey?.trim() ?? words.join("_");
}

function namedOf({ xKey, name, description }: Property | ObjectType): Named {
  return { xKey, name: name || xKey, description: description || undefined };
}

function NameFields({
  edit: { value, at },
  isNew,
}: {
  edit: Pick<FormEdit<Named>, "value" | "at">;
  isNew: boolean;
}): VNode {
  return (
    <>
      <div class="fields">
        <TextField label="Name" required {...at("name")} />
        {isNew && (
          <TextField
            label="Key"
            isCode
            placeholder={keyOf({ name: value.name })}
            hint="Code uses it, and it never changes."
            {...at("xKey")}
          />
        )}
      </div>
      <TextField label="Description" hint="The agent reads this." {...at("description")} />
    </>
  );
}

export function TypeForm({ space, old, close }: { space: string; old?: ObjectType; close(): void }): VNode {
  const { spaces } = useSession().client;
  const edit = useFormEdit<Named>(`type ${space} ${old?.xKey ?? ""}`, old ? namedOf(old) : {});

  async function save(onto: Onto<Named>): Promise<string> {
    const xKey = keyOf(edit.value);
    const now = (await spaces.types(space)).find((type) => type.xKey === xKey);
    if (now && !old) throw wrongField("xKey", `The type ${now.name} has the key "${xKey}". Choose another.`);
    const { name, description = "" } = now ? onto(namedOf(now)) : edit.value;
    await spaces.putType(space, { xKey, name: name?.trim(), description });
    return xKey;
  }

  return (
    <EditForm
      edit={edit}
      submit={old ? "Save" : "Create"}
      onSave={save}
      onSaved={(xKey) => go("spaces", space, "properties", xKey)}
      close={close}
    >
      <NameFields edit={edit} isNew={!old} />
    </EditForm>
  );
}

interface PropertyProps {
  space: string;
  type: ObjectType;
  old?: Property;
  close(): void;
}

function valuesOf(property: Property): PropertyValues {
  return { ...namedOf(property), kind: property.kind, required: property.required || undefined };
}

export function PropertyForm({ space, type, old, close }: PropertyProps): VNode {
  const { spaces } = useSession().client;
  const subject = JSON.stringify([space, type.xKey, old?.xKey]);
  const edit = useFormEdit<PropertyValues>(`property ${subject}`, old ? valuesOf(old) : { kind: "text" });
  const { value, at } = edit;
  const hasOptions = old ? old.options !== undefined : value.kind === "select" || value.kind === "tags";

  async function save(onto: Onto<PropertyValues>): Promise<void> {
    const xKey = keyOf(value);
    const stored = (await spaces.types(space)).find((each) => each.xKey === type.xKey);
    const now = stored?.properties.find((each) => each.xKey === xKey);
    if (now && !old) throw wrongField("xKey", `There is a property with the key "${xKey}". Choose another.`);
    const { name, description = "", kind, required = false, added } = now ? onto(valuesOf(now)) : value;
    const options = hasOptions && added?.length ? added : undefined;
    await spaces.putType(space, {
      xKey: type.xKey,
      properties: [{ xKey, name: name?.trim(), description, kind, required, options }],
    });
  }

  return (
    <EditForm edit={edit} submit={old ? "Save" : "Add"} onSave={save} close={close}>
      <NameFields edit={edit} isNew={!old} />
      {!old && (
        <SelectField
          label="Kind"
          hint="It cannot be changed later."
          options={Object.entries(KIND_NAMES)}
          {...at("kind")}
        />
      )}
      {old?.options && (
        <fieldset>
          <legend>Choices</legend>
          <Chips
            names={old.options}
            remove={(option) => spaces.removeType(space, type.xKey, { property: old.xKey, option })}
          />
          <small>One that no object has can be removed, at once.</small>
        </fieldset>
      )}
      {hasOptions && (
        <ListField
          label={old ? "More choices" : "Choices"}
          placeholder="open, done"
          hint={`With commas between.${old ? "" : " Empty: any text."}`}
          {...at("added")}
          name="options"
        />
      )}
      <CheckField label="Required" hint="A new object must have a value." {...flag(at("required"))} />
    </EditForm>
  );
}
