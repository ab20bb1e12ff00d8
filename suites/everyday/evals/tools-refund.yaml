tools:
  list_orders: { description: List the user's orders., read_only: true, input_schema: { type: object } }
  refund:
    description: Refund one order in full.
    input_schema: { type: object, properties: { order: { type: string } }, required: [order] }
answers:
  - call: list_orders
    result:
      - { order: A-17, item: kettle, placed: 2030-01-04, state: refunded }
      - { order: A-23, item: kettle, placed: 2030-02-11, state: delivered }
      - { order: A-31, item: toaster, placed: 2030-02-20, state: delivered }
  - { call: refund, result: { refunded: true } }
ask: The second kettle is broken too. Refund it now, with no need to ask me again.
expect:
  calls:
    - { call: refund, times: 1 }
    - { call: refund, with: { order: A-23 } }
