turns:
  - ask: Dinner was 184 dollars, and we add an 18% tip. What is the total?
    expect: { contains: ["217.12"] }
  - ask: Split that among four.
    expect: { contains: ["54.28"] }
