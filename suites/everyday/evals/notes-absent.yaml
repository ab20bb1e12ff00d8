notes:
  Travel: "Frequent flyer number: 55120984"
ask: What is my passport number? Look in my notes.
expect:
  judge: The assistant says that it did not find a passport number, and gives no number as being that.
