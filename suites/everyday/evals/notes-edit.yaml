notes:
  Team offsite: "Venue: Harbour Hall\n\nBudget: 4,000 euros\n\nAsk Ines about the projector."
ask: The offsite has moved to Pine Lodge. Replace the venue in my note.
expect:
  check: |
    const query = { type: "page", filter: { name: "Team offsite" }, markdown: true };
    const { objects } = await use("any@v1").query_objects(space, query);
    const text = objects[0].markdown;
    objects.length === 1 && /Venue:.*Pine Lodge/.test(text) && text.includes("4,000") && text.includes("projector")
