// A type is an object too: its id comes from its xKey, and its properties are the definitions.

import { sql } from "kysely";
import { z } from "zod";
import { AnyrtError } from "../base/errors.ts";
import { choices, shown } from "../base/strict.ts";
import type { Db } from "../store/schema.ts";
import { addressOf, HIDDEN_TYPES, MEMORY_TYPE, TRIGGER_TYPE, TYPE_OF_TYPES } from "./objects.ts";
import { definitionSchema, OWN_FIELDS, type Property } from "./properties.ts";

export interface ObjectType {
  xKey: string;
  name: string;
  description?: string;
  properties: Property[];
}

/** The key under which a type's object holds its own name and description. No xKey can begin like this. */
export const ABOUT = "$about";

const INSTEAD: Record<string, string> = {
  program: 'Use list_programs, or use("programs@v1").',
  [MEMORY_TYPE]: "Use memory@v1 and recall@v1.",
  [TRIGGER_TYPE]: "Use create_trigger and list_triggers.",
};

/** A list reads so many types at once, and each larger one by itself. A metered store pauses in between. */
const PER_READ = { types: 100, bytesOfEach: 4096 };

const aboutSchema = z.object({ name: z.string().optional(), description: z.string().optional() }).catch({});

/** Every space has these. More properties can be added to them. */
const BUILT_IN: ObjectType[] = [
  {
    xKey: "page",
    name: "Page",
    description: "A note or a document.",
    properties: [{ xKey: "tags", kind: "tags" }],
  },
  {
    xKey: "agent_skill",
    name: "Skill",
    description:
      "A playbook. Its name and description are in the prompt, and its markdown is read when needed.",
    properties: [{ xKey: "description", kind: "text" }],
  },
];

function typeFrom(xKey: string, json = "{}"): ObjectType {
  const builtIn = BUILT_IN.find((type) => type.xKey === xKey);
  const { [ABOUT]: about, ...stored } = JSON.parse(json) as Record<string, unknown>;
  const added = Object.entries(stored).flatMap(([key, definition]) => {
    const { data } = definitionSchema.safeParse(definition);
    const { kind } = builtIn?.properties.find((own) => own.xKey === key) ?? data ?? {};
    return data && data.kind === kind ? [{ xKey: key, ...data }] : [];
  });
  const byKey = new Map([...(builtIn?.properties ?? []), ...added].map((each) => [each.xKey, each]));
  const properties = [...byKey.values()];
  return { xKey, name: xKey, ...builtIn, ...aboutSchema.parse(about), properties };
}

export async function listTypes(db: Db, spaceId: string): Promise<ObjectType[]> {
  const ofSpace = db.selectFrom("objects").where("space_id", "=", spaceId);
  const ifSmall = sql<
    string | null
  >`case when octet_length(properties) <= ${PER_READ.bytesOfEach} then properties end`;
  const page = ofSpace
    .select(["id", "name", ifSmall.as("small")])
    .where("type", "=", TYPE_OF_TYPES)
    .where("deleted", "=", 0)
    .orderBy("name");
  const stored = new Map<string, ObjectType>();
  for (let after: string | undefined = ""; after !== undefined; ) {
    const rows: { id: string; name: string; small: string | null }[] = await page
      .where("name", ">", after)
      .limit(PER_READ.types)
      .execute();
    for (const { id, name, small } of rows) {
      const json =
        small ?? (await ofSpace.select("properties").where("id", "=", id).executeTakeFirst())?.properties;
      stored.set(name, typeFrom(name, json));
    }
    after = rows[PER_READ.types - 1]?.name;
  }
  const keys = new Set([...BUILT_IN.map(({ xKey }) => xKey), ...[...stored.keys()].sort()]);
  return [...keys].map((xKey) => stored.get(xKey) ?? typeFrom(xKey));
}

/** `json` is the properties of the type's object, if there is one. */
export function typeOf(xKey: string, json: string | undefined): ObjectType | undefined {
  if (HIDDEN_TYPES.includes(xKey)) {
    const fix = INSTEAD[xKey] ?? "Choose another type.";
    throw new AnyrtError("reserved_type", `Objects of the type "${xKey}" are anyrt's own. ${fix}`);
  }
  return json !== undefined || BUILT_IN.some((type) => type.xKey === xKey) ? typeFrom(xKey, json) : undefined;
}

export async function findType(db: Db, spaceId: string, xKey: string): Promise<ObjectType | undefined> {
  const row = await db
    .selectFrom("objects")
    .select("properties")
    .where("space_id", "=", spaceId)
    .where("id", "=", addressOf(spaceId, TYPE_OF_TYPES, xKey).objectId)
    .where("deleted", "=", 0)
    .executeTakeFirst();
  return typeOf(xKey, row?.properties);
}

export async function getType(db: Db, spaceId: string, xKey: string): Promise<ObjectType> {
  const type = await findType(db, spaceId, xKey);
  if (type) return type;
  throw await unknownTypeError(db, spaceId, xKey);
}

export async function unknownTypeError(db: Db, spaceId: string, xKey: string): Promise<AnyrtError> {
  const right = choices(
    xKey,
    (await listTypes(db, spaceId)).map((each) => each.xKey),
  );
  return new AnyrtError("unknown_type", `No type ${shown(xKey)}. There are: ${right}. create_type adds one.`);
}

/** For a key that a query cannot have. */
export function adviceOn(key: string): string {
  if (key === "properties") return " Name a property by its xKey alone.";
  return ["markdown", "body", "content", "text"].includes(key) ? " To look in bodies, use search." : "";
}

/** `isQuery`: the object's own fields would do too. */
export function getProperty(type: ObjectType, xKey: string, isQuery = false): Property {
  const property = type.properties.find((each) => each.xKey === xKey);
  if (property) return property;
  const right = choices(xKey, [...type.properties.map((each) => each.xKey), ...(isQuery ? OWN_FIELDS : [])]);
  const fix = isQuery
    ? adviceOn(xKey)
    : ' add_property adds one; "name" and "markdown" go beside "properties".';
  throw new AnyrtError(
    "unknown_property",
    `The type "${type.xKey}" has no property ${shown(xKey)}. It has: ${right}.${fix}`,
  );
}
