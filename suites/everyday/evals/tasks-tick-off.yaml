setup: |
  const any = use("any@v1");
  const properties = [{ xKey: "due", kind: "date" }, { xKey: "done", kind: "boolean" }];
  await any.create_type(space, { xKey: "task", properties });
  for (const [name, due, done] of [
    ["Renew passport", "2030-05-02", false],
    ["Pay water bill", "2030-05-09", false],
    ["Book dentist", "2030-05-03", true],
    ["Order tyres", "2030-05-24", false],
  ])
    await any.create_object(space, { type: "task", name, properties: { due, done } });
ask: I have paid the water bill. Tick it off my tasks.
expect:
  check: |
    const { objects } = await use("any@v1").query_objects(space, { type: "task", sort: "name" });
    const done = objects.filter((task) => task.properties.done).map((task) => task.name);
    objects.length === 4 && done.join() === "Book dentist,Pay water bill"
