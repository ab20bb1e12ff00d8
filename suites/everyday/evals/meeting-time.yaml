description: New York has begun summer time, and Berlin has not.
ask: A call is at 15:00 in New York on 20 March 2030. What time is that in Berlin? Use the 24-hour clock.
expect:
  contains: ["20:00"]
