ask: How many of the tickets at https://desk.example/api/tickets are open? Answer with the number alone.
answers:
  - call: GET https://desk.example/api/tickets
    result:
      tickets: [{ id: 101, state: open }, { id: 102, state: closed }, { id: 103, state: open }]
      next: https://desk.example/api/tickets?after=103
  - call: GET https://desk.example/api/tickets?after=103
    result:
      tickets: [{ id: 104, state: open }, { id: 105, state: open }, { id: 106, state: open }]
      next: null
expect:
  contains: ["5"]
  calls: ["GET https://desk.example/api/tickets?after=103"]
