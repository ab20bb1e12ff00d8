ask: Give me a bar chart of my spending by category, as a PNG.
files: [files/card.csv]
expect:
  calls: [documents@v1.chart]
  files: ["*.png"]
