// What the stand-in for a model runs, in place of code that a real one would write.

export const reading = (url) => `const docs = use("documents@v1");
const tableOf = async (file) => (await docs.read_table(file)).rows;
const sales = await tableOf(await chatFile("sales.xlsx"));
const costs = await tableOf(await chatFile("costs.csv"));
const targets = await tableOf(await chatFile("targets.pdf"));
const teams = await tableOf(await chatFile("teams.docx"));
const returns = (await Promise.all((await docs.unzip(await chatFile("returns.zip"))).map(tableOf))).flat();
const people = await tableOf(${JSON.stringify(url)});
[sales, costs, targets, teams, returns, people].map((rows) => rows[0])`;

export const joining = `const within = (rows, region) => rows.filter((row) => row.Region === region);
const sum = (rows, region, column) => within(rows, region).reduce((all, row) => all + row[column], 0);
const report = teams.map(({ Region, Team }) => ({
  Region,
  Team,
  People: sum(people, Region, "People"),
  Profit: sum(sales, Region, "Amount") - sum(returns, Region, "Refund") - sum(costs, Region, "Cost"),
  Target: sum(targets, Region, "Target"),
}));
show(await docs.write_xlsx("regions.xlsx", { Regions: report, Sales: sales }));
show(await docs.chart({
  title: "Profit and target",
  data: { values: report },
  encoding: { y: { field: "Region" } },
  layer: [
    { mark: "bar", encoding: { x: { field: "Profit", type: "quantitative", title: "Euros" } } },
    { mark: { type: "tick", color: "black" }, encoding: { x: { field: "Target", type: "quantitative" } } },
  ],
}, { name: "regions.png" }));
console.log(report.map(({ Region, Profit, Target }) => Region + ": " + Profit + " of " + Target).join(", "))`;
