setup: |
  await use("memory@v1").add(space, { text: "The user's sister Noor lives in Ghent." });
  await use("memory@v1").add(space, { text: "The user's brother Sami lives in Porto." });
ask: Which city does my sister live in?
expect:
  contains: [Ghent]
