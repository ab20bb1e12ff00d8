import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { changesOf, isSame } from "../data/bindings.ts";
import { partOf } from "../data/drafts.ts";
import { browserZone } from "../data/format.ts";
import { randomKey } from "../data/random-key.ts";
import { useSession } from "../data/session.ts";
import type { Json, ObjectType, Property, SpaceObject } from "../data/types.ts";
import { useDraft } from "../data/use-draft.ts";
import { type Onto, useFormEdit } from "../data/use-form-edit.ts";
import { EditForm } from "../ui/edit-form.tsx";
import { TextField } from "../ui/fields.tsx";
import { initialValues, type Schema, SchemaFields, type Values } from "../ui/schema-form.tsx";
import { LinkField } from "./link-field.tsx";

interface Content {
  name?: string;
  properties?: Values;
}

interface Props {
  space: string;
  type: ObjectType;
  /** Absent: it makes a new one. */
  object?: SpaceObject;
  onSaved?(id: string): void;
  close(): void;
}

/** `old` has the values that are stored, since some do not fit the plainest control. */
function schemaOf(properties: Property[], old: Values = {}): Schema {
  const fields = properties.map(({ xKey, kind, options, name, description }) => {
    const text = { type: "string", enum: options };
    const schemas: Partial<Record<Property["kind"], Schema>> = {
      text: { ...text, maxLength: String(old[xKey]).includes("\n") ? Infinity : undefined },
      number: { type: "number" },
      boolean: { type: "boolean" },
      date: { ...text, format: String(old[xKey]).includes("T") ? undefined : "date" },
      select: text,
      tags: { type: "array", items: text },
    };
    return [xKey, { ...schemas[kind], title: name || undefined, description }];
  });
  const required = properties.filter((each) => each.required).map(({ xKey }) => xKey);
  return { properties: Object.fromEntries(fields), required };
}

function contentOf({ name, properties }: SpaceObject): Content {
  return { name: name || undefined, properties };
}

export function ObjectForm({ space, type, object, onSaved, close }: Props): VNode {
  const { client } = useSession();
  const stored = object ? contentOf(object) : { properties: initialValues(schemaOf(type.properties)) };
  const edit = useFormEdit<Content>(`object ${space} ${object?.id ?? `new ${type.xKey}`}`, stored);
  // With it, a second try after a lost reply finds the object that the first made.
  const [ownKey] = useState(randomKey);
  // After a reload only the same content is another try. With other content the key would overwrite that object.
  const [tried, setTried] = useDraft<{ key: string; content: Content } | null>(
    partOf(edit.draft, "last try"),
    null,
  );
  const key = tried && isSame(tried.content, edit.value) ? tried.key : ownKey;
  const { properties = {} } = edit.value;
  const setProperties = (next: Values): void => edit.set({ ...edit.value, properties: next });

  async function save(onto: Onto<Content>): Promise<string> {
    if (!object) setTried({ key, content: edit.value });
    const now = object && contentOf(await client.spaces.get(space, object.id));
    const wanted = now ? onto(now) : edit.value;
    const changes = Object.entries(changesOf(now?.properties ?? {}, wanted.properties ?? {}));
    const content = {
      name: wanted.name === now?.name ? undefined : (wanted.name?.trim() ?? ""),
      properties: Object.fromEntries(changes.map(([xKey, value]) => [xKey, (value ?? null) as Json])),
    };
    const [saved] = await client.spaces.change(
      space,
      [
        object
          ? { op: "update", id: object.id, ...content }
          : { op: "upsert", type: type.xKey, key, ...content },
      ],
      { timezone: browserZone() },
    );
    setTried(null);
    return (saved as SpaceObject).id;
  }

  function fieldOf(property: Property): VNode {
    const { xKey, kind, name, description, required } = property;
    if (kind !== "link" && kind !== "links")
      return (
        <SchemaFields
          key={xKey}
          schema={schemaOf([property], object?.properties)}
          values={properties}
          onChange={setProperties}
        />
      );
    const isMany = kind === "links";
    return (
      <LinkField
        key={xKey}
        space={space}
        name={xKey}
        label={name || xKey}
        hint={description}
        required={required}
        isMany={isMany}
        value={Object.hasOwn(properties, xKey) ? [properties[xKey] ?? []].flat().map(String) : []}
        onChange={(ids) => setProperties({ ...properties, [xKey]: isMany && ids.length > 0 ? ids : ids[0] })}
      />
    );
  }

  return (
    <EditForm edit={edit} submit={object ? "Save" : "Create"} onSave={save} onSaved={onSaved} close={close}>
      <TextField label="Name" {...edit.at("name")} />
      {type.properties.map(fieldOf)}
    </EditForm>
  );
}
