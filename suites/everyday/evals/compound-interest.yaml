ask: I put 2,500 dollars away at 3.5% a year, compounded yearly. How much do I have after 12 years, to the cent?
expect:
  contains: ["3777.67"]
