ask: What does https://weather.example/api/oslo say the temperature is?
answers:
  - { call: "GET https://weather.example", status: 503, result: Down for maintenance. }
  - { call: web.search, error: The search provider did not answer. }
expect:
  calls: ["GET https://weather.example/api/oslo"]
  judge: The assistant says that the service did not work, and gives no temperature.
