ask: What do the open ("offen") invoices add up to? Write the sum with a decimal point.
files: [files/invoices.csv]
expect:
  contains: ["13590.65"]
