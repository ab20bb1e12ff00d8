ask: Make a note named "Packing list" with a tent, a stove and two sleeping bags.
expect:
  check: |
    const query = { type: "page", filter: { name: "Packing list" }, markdown: true };
    const { objects } = await use("any@v1").query_objects(space, query);
    objects.length === 1 && [/tent/i, /stove/i, /sleeping bag/i].every((item) => item.test(objects[0].markdown))
