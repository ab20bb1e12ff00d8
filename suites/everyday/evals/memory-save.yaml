ask: Remember for later chats that I am allergic to walnuts.
expect:
  check: |
    const hits = await use("recall@v1").search(space, "walnuts", { scopes: ["memory"] });
    /walnut/i.test(JSON.stringify(hits))
