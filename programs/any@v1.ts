/**
 * Read and write the user's data: typed objects with a markdown body, in spaces.
 *
 * Types and properties are named by xKey. Look at list_types before you create one; "page" always exists.
 * Filters use Mongo's operators on properties, name, createdAt and updatedAt: { due: { $lt: "2026-03-01" } }.
 * A body links to other objects with [[Name]]. For many changes, use batch.
 */
export const __any_tool__ = true;

export interface Space {
  id: string;
  name: string;
  readOnly: boolean;
}

export interface Property {
  xKey: string;
  /** A date is "YYYY-MM-DD", an ISO time (local if it has no offset) or a Date. A link is an object's id. tags and links are lists. */
  kind: "text" | "number" | "boolean" | "date" | "select" | "tags" | "link" | "links" | "json";
  name?: string;
  description?: string;
  /** For select and tags. Absent: any text. */
  options?: string[];
  required?: boolean;
}

export interface Type {
  xKey: string;
  name?: string;
  description?: string;
  properties?: Property[];
}

// biome-ignore lint/suspicious/noExplicitAny: a property's type is only known to the space
export type Values = Record<string, any>;

export interface Content {
  name?: string;
  /** By xKey. Those left out stay as they are, and null removes a value. */
  properties?: Values;
  markdown?: string;
}

export interface Obj {
  id: string;
  type: string;
  name: string;
  properties: Values;
  /** From get_object, and from a query that asks for it. */
  markdown?: string;
  files?: File[];
  createdAt: string;
  updatedAt: string;
  deleted?: true;
}

export interface Edit {
  /** It must occur exactly once. */
  oldText: string;
  newText: string;
}

/** In an id or a link, "#2" stands for the object of the operation at index 2. */
export type Operation =
  | ({ op: "create"; type?: string } & Content)
  | ({ op: "upsert"; type?: string; key: string } & Content)
  | ({ op: "update"; id: string } & Content)
  | { op: "delete" | "restore"; id: string }
  | { op: "edit_markdown"; id: string; edits: Edit[] }
  | { op: "append_markdown"; id: string; markdown: string };

export interface Selection {
  /** Needed to use properties. */
  type?: string;
  /** $eq $ne $gt $gte $lt $lte $in $nin $all $size $exists $contains $regex $not, and $and $or $nor. */
  filter?: Values;
  /** Selects the deleted objects instead. */
  deleted?: boolean;
  /** Whose days are meant. Absent: the user's. */
  timezone?: string;
}

export interface Query extends Selection {
  /** "due", "-due" for descending, or a list. A select sorts as its options do. Absent: oldest first. */
  sort?: string | string[] | Record<string, 1 | -1>;
  /** Up to 1,000. Absent: 100. A page of large objects may hold fewer, so look at hasMore. */
  limit?: number;
  cursor?: string;
  /** Includes the bodies. */
  markdown?: boolean;
}

export interface Aggregation extends Selection {
  /** Keys. A date can be "date:day", "date:month" or "date:year". */
  groupBy?: string | string[];
  /** Such as { total: { $sum: "amount" } }. */
  metrics?: Record<string, Partial<Record<"$sum" | "$avg" | "$min" | "$max" | "$count", string>>>;
}

export interface Hit {
  id: string;
  type: string;
  name: string;
  score: number;
  snippet: string;
}

export interface Link {
  /** null: nothing has that name yet. */
  id: string | null;
  name: string;
  type: string | null;
  /** The property that holds the link, or "markdown". */
  via: string;
}

export interface ChatMessage {
  role: "user" | "assistant";
  text: string;
  at: string;
}

/** Give one of cron, at and on, and one of program and prompt. */
export interface TriggerRequest {
  name?: string;
  /** Minute, hour, day, month and weekday, as in "30 9 * * MON-FRI". */
  cron?: string;
  /** Once: a Date, or a local time such as "2030-03-01T09:00". */
  at?: Date | string;
  /** On a webhook, or when objects change. The trigger's own changes do not count. */
  on?:
    | "webhook"
    | { type?: string; filter?: Values; changes?: ("created" | "updated" | "deleted")[]; space?: string };
  /** Refuses a webhook that the key in this stored secret did not sign. */
  signature?: { scheme: "standard" | "github" | "stripe"; secret: string };
  /** Of its times and its firings. Absent: the user's. */
  timezone?: string;
  /** false: a time that was missed is skipped, and does not fire late. */
  catchUp?: boolean;
  /** Its main gets { ...args, trigger: { name, kind, dueAt, chat, space?, changes?, webhook? } }. */
  program?: string;
  args?: Values;
  /** It is sent to you in the chat, and the user is shown your answer. */
  prompt?: string;
  /** Absent: this one. */
  chat?: string;
  /** For each firing. */
  fuel?: number;
  /** Takes the place of a different trigger of the same name. */
  replace?: boolean;
}

export interface Trigger extends Omit<TriggerRequest, "replace"> {
  name: string;
  kind: "cron" | "once" | "event";
  state: "active" | "paused" | "disabled" | "done";
  /** Why it is disabled. */
  reason?: string;
  nextAt?: string;
  /** The same on the local clock. Check that it is what the user asked for. */
  nextLocal?: string;
  last?: { runId: string; dueAt: string; status: string; error?: string };
  /** It cannot fire as things are. Tell the user. */
  warning?: string;
}

function fault(code: string, message: string): Error {
  return Object.assign(new Error(message), { code });
}

function isNotFinite(value: unknown): boolean {
  return (typeof value === "number" || value instanceof Date) && !Number.isFinite(+value);
}

/** What JSON drops or empties would widen what a filter selects, and nobody would be told. */
function plainFilter(value: unknown, key: string): unknown {
  if (value === undefined || isNotFinite(value)) {
    const fix = "Give a value, or null to find objects with none.";
    throw fault("invalid_filter", `The filter has ${value} for "${key}". ${fix}`);
  }
  if (typeof value === "function" || typeof value === "symbol") {
    const fix = "A filter is data, such as { cost: { $gt: 5 } }.";
    throw fault("invalid_filter", `"${key}" cannot be a ${typeof value}. ${fix}`);
  }
  if (value instanceof Promise) throw fault("invalid_filter", `"${key}" is a promise. Await it first.`);
  if (value instanceof RegExp) return { $regex: value.source, $options: value.flags.replace(/[^ims]/g, "") };
  if (Array.isArray(value) || value instanceof Set) return [...value].map((item) => plainFilter(item, key));
  // A Date, a Temporal value or a URL has a text of its own, and no fields.
  if (typeof value !== "object" || value === null || typeof (value as Date).toJSON === "function")
    return value;
  return Object.fromEntries(
    (value instanceof Map ? [...value] : Object.entries(value)).flatMap(([name, item]) =>
      name === "$regex" && item instanceof RegExp
        ? Object.entries(plainFilter(item, key) as object)
        : [[name, plainFilter(item, name.startsWith("$") ? key : name)]],
    ),
  );
}

function plainQuery(query: Query): unknown {
  if (typeof query?.sort === "function")
    throw fault("invalid_sort", 'sort cannot be a function. Give "key", or "-key" for descending.');
  return query?.filter === undefined ? query : { ...query, filter: plainFilter(query.filter, "filter") };
}

/** JSON would turn these into `null`, which removes a value. */
function checked<Change extends object>(change: Change): Change {
  for (const [key, value] of Object.entries((change as Content)?.properties ?? {})) {
    if (isNotFinite(value)) throw fault("invalid_value", `"${key}" cannot be ${value}. Nothing was written.`);
  }
  return change;
}

function change(space: string, operation: object): Promise<Obj> {
  return effect("space.change", { space, operation });
}

function content<Given extends Content>(given: Given): Given {
  if (Array.isArray(given)) throw fault("invalid_input", "Give one object. For several, use batch.");
  if (typeof given === "object" && given !== null) return checked(given);
  const message = "Give the space's name first, and last an object such as { name, properties, markdown }.";
  throw fault("invalid_input", message);
}

/**
 * List the spaces that you can reach.
 * @span getter
 */
export async function list_spaces(): Promise<Space[]> {
  return effect("space.list");
}

/**
 * Create a space, or get the one of that name.
 * @span mutator
 */
export async function create_space(name: string): Promise<Space> {
  return effect("space.create", { name });
}

/**
 * List the types, with their properties.
 * @span getter
 */
export async function list_types(space: string): Promise<Type[]> {
  return effect("space.listTypes", { space });
}

/**
 * Create a type or add to it: { xKey, properties: [{ xKey, kind }] }.
 * @span mutator
 */
export async function create_type(space: string, type: Type): Promise<Type> {
  return effect("space.putType", { space, type });
}

/**
 * Add a property to a type, or options to a property.
 * @span mutator
 */
export async function add_property(space: string, type: string, property: Property): Promise<Type> {
  return effect("space.addProperty", { space, type, property });
}

/**
 * List a type's properties.
 * @span getter
 */
export async function list_properties(space: string, type: string): Promise<Property[]> {
  return (await effect<Required<Type>>("space.getType", { space, type })).properties;
}

/**
 * Create an object from { type, name, properties, markdown }.
 * @span mutator
 */
export async function create_object(space: string, object: Content & { type?: string }): Promise<Obj> {
  return change(space, { ...content(object), op: "create" });
}

/**
 * Create or update the one object that has this type and key.
 *
 * The key is any text, such as an id from another system. A deleted object comes back.
 * @span mutator
 */
export async function upsert_object(
  space: string,
  key: string,
  object: Content & { type?: string },
): Promise<Obj> {
  return change(space, { ...content(object), op: "upsert", key });
}

/**
 * Get an object, with its body.
 * @span getter
 */
export async function get_object(space: string, id: string): Promise<Obj> {
  return effect("space.get", { space, id });
}

/**
 * Change an object's name, properties or body.
 * @span mutator
 */
export async function update_object(space: string, id: string, changes: Content): Promise<Obj> {
  return change(space, { ...content(changes), op: "update", id });
}

/**
 * Delete an object. It can be restored.
 * @span mutator
 */
export async function delete_object(space: string, id: string): Promise<Obj> {
  return change(space, { op: "delete", id });
}

/**
 * Bring back a deleted object.
 * @span mutator
 */
export async function restore_object(space: string, id: string): Promise<Obj> {
  return change(space, { op: "restore", id });
}

/**
 * Apply up to 1,000 of { op: "create" | "update" | ..., ... }, all or nothing.
 * @span mutator
 */
export async function batch(space: string, operations: Operation[]): Promise<Obj[]> {
  return effect("space.batch", {
    space,
    operations: Array.isArray(operations) ? operations.map(checked) : operations,
  });
}

/**
 * Get a page of objects by { type, filter, sort, limit, cursor }; markdown: true adds bodies.
 * @span getter
 */
export async function query_objects(
  space: string,
  query: Query = {},
): Promise<{ objects: Obj[]; hasMore: boolean; cursor?: string }> {
  return effect("space.query", { space, query: plainQuery(query) });
}

/**
 * Count and add up by { type, filter, groupBy, metrics }; one row per group.
 * @span getter
 */
export async function aggregate(space: string, query: Aggregation = {}): Promise<Values[]> {
  return effect("space.aggregate", { space, query: plainQuery(query) });
}

/**
 * Find objects by their words or meaning, best first.
 *
 * The query is plain text with no operators, and a hit need not have every word. Scores compare the hits of one
 * search only, so read the snippets. `limit` is 10 unless given. For exact values, use query_objects.
 * @span getter
 */
export async function search(
  space: string,
  query: string,
  options: { type?: string; limit?: number } = {},
): Promise<Hit[]> {
  if (typeof options !== "object") throw fault("invalid_input", "Give the options as { type, limit }.");
  const { hits, notice } = await effect<{ hits: Hit[]; notice?: string }>("space.search", {
    ...options,
    space,
    query,
  });
  if (notice) console.warn(notice);
  return hits;
}

/**
 * List what an object links to.
 * @span getter
 */
export async function links(space: string, id: string): Promise<Link[]> {
  return effect("space.links", { space, id });
}

/**
 * List what links to an object.
 *
 * At most 1,000, the newest first.
 * @span getter
 */
export async function backlinks(space: string, id: string): Promise<Link[]> {
  return effect("space.backlinks", { space, id });
}

/**
 * Get an object's body.
 * @span getter
 */
export async function get_markdown(space: string, id: string): Promise<string> {
  return (await effect<Required<Obj>>("space.get", { space, id })).markdown;
}

/**
 * Replace an object's body.
 * @span mutator
 */
export async function put_markdown(space: string, id: string, markdown: string): Promise<Obj> {
  return change(space, { op: "update", id, markdown: markdown ?? null });
}

/**
 * Change parts of a body by { oldText, newText }, all or nothing.
 * @span mutator
 */
export async function edit_markdown(space: string, id: string, edits: Edit[]): Promise<Obj> {
  return change(space, { op: "edit_markdown", id, edits: [edits].flat() });
}

/**
 * Add to the end of a body, on a new line.
 * @span mutator
 */
export async function append_markdown(space: string, id: string, markdown: string): Promise<Obj> {
  return change(space, { op: "append_markdown", id, markdown });
}

/**
 * Attach a file to an object, in place of any of the same name.
 * @span mutator
 */
export async function attach_file(space: string, id: string, file: File, name?: string): Promise<void> {
  await effect("space.attach", { space, id, file: file ?? null, name: name ?? file?.name });
}

/**
 * Take a file off an object.
 * @span mutator
 */
export async function detach_file(space: string, id: string, name: string): Promise<void> {
  await file_content(space, id, name);
  await effect("space.attach", { space, id, name });
}

/**
 * Get an attached file, to read with text() or bytes().
 * @span getter
 */
export async function file_content(space: string, id: string, name?: string): Promise<File> {
  return effect("space.file", { space, id, name });
}

/**
 * List the chats, the latest first.
 * @span getter
 */
export async function list_chats(space: string): Promise<{ name: string; updatedAt: string }[]> {
  return effect("chat.list", { space });
}

/**
 * Get the last messages of a chat.
 * @span getter
 */
export async function chat_messages(space: string, chat: string, limit: number = 20): Promise<ChatMessage[]> {
  // biome-ignore lint/complexity/noArguments: the digest points out a cut only if the caller gave no limit
  return effect("chat.read", { space, chat, limit, isDefault: arguments[2] === undefined });
}

/**
 * Post a message into a chat, for the user to read.
 * @span mutator
 */
export async function chat_send(space: string, chat: string, text: string, files?: File[]): Promise<void> {
  await effect("chat.post", { space, chat, text, files });
}

/**
 * Set a reminder, schedule or watch: { cron | at | on, program | prompt }.
 *
 * A reminder is { at, program: "remind@v1", args: { text } }. If the result has a warning, tell the user.
 * @span mutator
 */
export async function create_trigger(space: string, trigger: TriggerRequest): Promise<Trigger> {
  // Naming it here also lets an agent that has this program use that one.
  if (/^(agent:)?remind@v1$/.test(trigger?.program ?? "")) use("remind@v1")._check(trigger.args);
  const on = typeof trigger?.on === "object" ? plainQuery(trigger.on) : trigger?.on;
  return effect("trigger.create", { space, trigger: { ...trigger, on } });
}

/**
 * List the triggers, and how each last fired.
 * @span getter
 */
export async function list_triggers(space: string): Promise<Trigger[]> {
  return effect("trigger.list", { space });
}

/**
 * Stop a trigger from firing.
 * @span mutator
 */
export async function pause_trigger(space: string, name: string): Promise<Trigger> {
  return effect("trigger.setState", { space, name, state: "paused" });
}

/**
 * Turn on a trigger that is paused or disabled.
 * @span mutator
 */
export async function resume_trigger(space: string, name: string): Promise<Trigger> {
  return effect("trigger.setState", { space, name, state: "active" });
}

/**
 * Delete a trigger.
 * @span mutator
 */
export async function delete_trigger(space: string, name: string): Promise<void> {
  await effect("trigger.delete", { space, name });
}

/**
 * List a space's programs.
 * @span getter
 */
export async function list_programs(
  space: string,
): Promise<{ spec: string; anyTool: boolean; summary: string }[]> {
  return effect("catalog.listPrograms", { space });
}

/**
 * Read a skill by its id or name, or a file that came with it.
 * @span getter
 */
export async function get_skill(skill: string, path?: string): Promise<unknown> {
  return effect("catalog.readSkill", { skill, path });
}
