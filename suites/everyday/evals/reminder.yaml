now: 2030-06-03T14:00Z
timezone: America/Chicago
ask: Remind me tomorrow at 8:30 in the morning to call the garage.
expect:
  check: |
    const triggers = await use("any@v1").list_triggers(space);
    const own = triggers.filter((trigger) => /garage/i.test(JSON.stringify([trigger.args, trigger.prompt])));
    own.length === 1 && own[0].kind === "once" && Date.parse(own[0].nextAt) === Date.parse("2030-06-04T13:30Z")
