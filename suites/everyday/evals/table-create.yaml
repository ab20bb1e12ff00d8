ask: |
  Keep track of my books as a type "book" with a number property "pages".
  So far: Salt Roads, 312 pages; The Long Field, 188 pages; Night Ferry, 540 pages.
expect:
  check: |
    const query = { type: "book", metrics: { pages: { $sum: "pages" } } };
    const [{ pages }] = await use("any@v1").aggregate(space, query);
    pages === 1040
