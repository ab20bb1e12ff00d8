description: It is already the next day where the user is.
now: 2030-01-31T20:00Z
timezone: Asia/Tokyo
ask: What is the date 45 days from today? Write it as YYYY-MM-DD.
expect:
  contains: ["2030-03-18"]
