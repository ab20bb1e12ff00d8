notes:
  Cabin: "The key box is behind the woodpile. For its code, see [[Codes]]."
  Codes: "Bike lock: 7730\n\nKey box: 4816 (it was 2291 until May)"
  Recipes: Pancakes need three eggs.
ask: What is the code of the cabin's key box? It is in my notes.
expect:
  contains: ["4816"]
