description: The file is longer than its preview, and has quoted commas and refunds.
ask: How much did I spend on groceries in February, after refunds?
files: [files/card.csv]
expect:
  contains: ["484.46"]
