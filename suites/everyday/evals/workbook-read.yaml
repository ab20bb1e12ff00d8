description: Counts and prices are on two sheets, in different orders.
ask: What is my stock worth in all?
files: [files/stock.xlsx]
expect:
  contains: ["760.5"]
