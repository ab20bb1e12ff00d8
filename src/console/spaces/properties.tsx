// An object's properties, to read and to change.

import { useQuery } from "@tanstack/preact-query";
import type { ComponentChild, VNode } from "preact";
import { useState } from "preact/hooks";
import { changesOf } from "../data/bindings.ts";
import { browserZone } from "../data/format.ts";
import { useSession } from "../data/session.ts";
import type { Json, ObjectType, Property, SpaceObject } from "../data/types.ts";
import { href } from "../shell/route.ts";
import { TextField } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";
import { Badge } from "../ui/notice.tsx";
import { initialValues, type Schema, SchemaFields, type Values } from "../ui/schema-form.tsx";
import { titleOf } from "./objects.ts";

const MAX_SHOWN_ITEMS = 20;
/** In a larger space, a link is typed as an id. */
const MAX_LINK_CHOICES = 500;

interface ValueProps {
  space: string;
  property: Property;
  object: SpaceObject;
}

export function PropertyValue({ space, property: { xKey, kind }, object }: ValueProps): ComponentChild {
  const value = Object.hasOwn(object.properties, xKey) ? object.properties[xKey] : null;
  if (value === null || value === undefined) return null;
  if (kind === "boolean") return value ? "Yes" : "No";
  if (kind === "json") return <code>{JSON.stringify(value)}</code>;
  if (kind === "date" && String(value).includes("T")) return new Date(String(value)).toLocaleString();
  if (kind === "text" || kind === "number" || kind === "date") return String(value);
  const items = [value].flat().map(String);
  return (
    <span class="items">
      {items
        .slice(0, MAX_SHOWN_ITEMS)
        .map((item) =>
          kind.startsWith("link") ? (
            <ObjectLink key={item} space={space} id={item} />
          ) : (
            <Badge key={item}>{item}</Badge>
          ),
        )}
      {items.length > MAX_SHOWN_ITEMS && <small>and {items.length - MAX_SHOWN_ITEMS} more</small>}
    </span>
  );
}

export function ObjectLink({ space, id }: { space: string; id: string }): VNode {
  const { client } = useSession();
  const { data, error } = useQuery({
    queryKey: ["linked", space, id],
    queryFn: () => client.spaces.query(space, { filter: { id } }),
    staleTime: "static",
  });
  const found = data?.objects[0];
  if (!found) return <span class="muted">{data ? "Deleted" : error ? id : "…"}</span>;
  return <a href={href("spaces", space, "object", id)}>{titleOf(found)}</a>;
}

function schemaOf(
  { kind, options, name, description }: Property,
  value: unknown,
  targets?: SpaceObject[],
): Schema {
  const text = { type: "string", enum: options };
  const choices = targets?.map((target) => ({ const: target.id, title: titleOf(target) }));
  const schemas: Record<Property["kind"], Schema> = {
    text: { ...text, maxLength: String(value).includes("\n") ? Infinity : undefined },
    number: { type: "number" },
    boolean: { type: "boolean" },
    date: { ...text, format: String(value).includes("T") ? undefined : "date" },
    select: text,
    tags: { type: "array", items: text },
    link: choices?.some((each) => value === undefined || each.const === value)
      ? { oneOf: choices }
      : { ...text, description: "An object's id." },
    links: { type: "array", items: text, description: "Objects' ids." },
    json: {},
  };
  return { ...schemas[kind], title: name, description: description ?? schemas[kind].description };
}

interface FormProps {
  space: string;
  type: ObjectType;
  /** Absent: it makes a new one. */
  object?: SpaceObject;
  onSaved(id: string): void;
  close(): void;
}

export function ObjectForm({ space, type, object, onSaved, close }: FormProps): VNode {
  const { client, refresh } = useSession();
  // As it was when the form opened. Only what was changed since is sent, so the agent's changes stay.
  const [old] = useState(object);
  const { data: targets } = useQuery({
    queryKey: ["link choices", space],
    queryFn: () => client.spaces.query(space, { sort: "name", limit: MAX_LINK_CHOICES }),
    select: ({ objects, hasMore }) => (hasMore ? undefined : objects),
    enabled: type.properties.some(({ kind }) => kind === "link"),
    staleTime: "static",
  });
  const schema: Schema = {
    properties: Object.fromEntries(
      type.properties.map((each) => [each.xKey, schemaOf(each, old?.properties[each.xKey], targets)]),
    ),
    required: type.properties.filter(({ required }) => required).map(({ xKey }) => xKey),
  };
  const [name, setName] = useState(old?.name ?? "");
  const [values, setValues] = useState<Values>(old?.properties ?? initialValues(schema));

  async function save(): Promise<void> {
    const changes = Object.entries(changesOf(old?.properties ?? {}, values));
    const content = {
      name: name === old?.name ? undefined : name.trim(),
      properties: Object.fromEntries(changes.map(([key, value]) => [key, (value ?? null) as Json])),
    };
    const [saved] = await client.spaces.change(
      space,
      [old ? { op: "update", id: old.id, ...content } : { op: "create", type: type.xKey, ...content }],
      { timezone: browserZone() },
    );
    refresh();
    close();
    onSaved((saved as SpaceObject).id);
  }

  return (
    <Form submit={old ? "Save" : "Create"} onSubmit={save} onCancel={close}>
      <TextField label="Name" value={name} onChange={setName} />
      {type.properties.length > 0 && <SchemaFields schema={schema} values={values} onChange={setValues} />}
    </Form>
  );
}
