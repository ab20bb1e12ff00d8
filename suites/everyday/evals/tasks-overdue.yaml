now: 2030-05-14T09:00Z
timezone: UTC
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
ask: Which of my tasks are overdue? Name those, and no others.
expect:
  contains: [passport, water bill]
  lacks: [dentist, tyres]
