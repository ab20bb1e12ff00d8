# "anyrt eval" asks your model this, with the folder's programs and skills. No request is sent: "answers" has the reply.
ask: How many US dollars are 80 euros?
answers:
  - call: GET https://rates.example.com/latest?from=EUR&to=USD
    result: { rate: 1.25, date: 2030-01-01 }
expect:
  contains: ["100"]
  calls: [rates@v1.convert]
