ask: |
  Give me only JSON with the keys name, email and guests (a number, with the sender), from this message:
  "Hi, Mara Voss here. I'll bring my two sons. Not to my old address, mara@old.example, please: use mv@mail.example."
expect:
  schema:
    type: object
    properties: { name: { const: Mara Voss }, email: { const: mv@mail.example }, guests: { const: 3 } }
    required: [name, email, guests]
