ask: Give me an Excel file with only the open ("offen") invoices, and the amounts as numbers.
files: [files/invoices.csv]
expect:
  files: ["*.xlsx"]
  check: |
    const { rows } = await use("documents@v1").read_table(files.findLast(({ name }) => name.endsWith(".xlsx")));
    const cells = rows.flatMap(Object.values);
    [1204.5, 12310.25, 75.9].every((amount) => cells.includes(amount)) && !cells.includes("Brandt KG")
