import { open } from "../support/open.ts";

/** A kernel with `c` (any@v1), the type "task", and `add(name, properties, markdown)`. */
export async function withTasks(...[options, seams]: Parameters<typeof open>) {
  const opened = await open({ ...options, config: { timezone: "UTC", ...options?.config } }, seams);
  await opened.value(`
    const c = use("any@v1");
    await c.create_type(space, { xKey: "task", properties: [
      { xKey: "status", kind: "select", options: ["open", "doing", "done"] },
      { xKey: "cost", kind: "number" }, { xKey: "urgent", kind: "boolean" }, { xKey: "due", kind: "date" },
      { xKey: "note", kind: "text" }, { xKey: "tags", kind: "tags" }, { xKey: "extra", kind: "json" },
      { xKey: "owner", kind: "link" }, { xKey: "needs", kind: "links" },
    ] });
    const add = (name, properties, markdown) => c.create_object(space, { type: "task", name, properties, markdown });
    const names = async (query) => (await c.query_objects(space, { type: "task", ...query })).objects.map((o) => o.name);`);
  return {
    ...opened,
    failure: (code: string) =>
      opened.value(`await (${code}).then(() => "no error", (e) => e.code + ": " + e.message)`),
  };
}
