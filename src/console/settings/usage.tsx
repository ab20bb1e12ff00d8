import { useQuery } from "@tanstack/preact-query";
import type { Client } from "anyrt/client";
import type { VNode } from "preact";
import { compact, grouped } from "../data/format.ts";
import { useSession } from "../data/session.ts";
import type { Reply } from "../data/types.ts";
import { useParam } from "../shell/route.ts";
import { SelectField } from "../ui/fields.tsx";
import { Heading, Table } from "../ui/layout.tsx";
import { Show } from "../ui/notice.tsx";

const DAY_MS = 86_400_000;

type Report = Reply<Client["usage"]>;
type Line = Report["lines"][number];
/** A name, and its amount. */
type Sum = [string, number];

const PERIODS = ["7", "30", "90", "365"];

const MEASURES = {
  tokens: {
    label: "Tokens",
    quota: "tokensPerDay",
    of: (line: Line) => line.inputTokens + line.outputTokens,
  },
  fuel: { label: "Fuel", quota: "fuelPerDay", of: (line: Line) => line.fuel },
} as const;

export function Usage(): VNode {
  const { client, workspace } = useSession();
  const [period, setPeriod] = useParam("days", "30");
  const [shown, setShown] = useParam("of", "tokens");
  const days = Number(PERIODS.includes(period) ? period : "30");
  const { label, quota, of } = shown === "fuel" ? MEASURES.fuel : MEASURES.tokens;
  const loaded = useQuery({ queryKey: ["usage", days], queryFn: () => client.usage({ days }) });

  function sumsBy(lines: Line[], keyOf: (line: Line) => string): Sum[] {
    const used = lines.filter((line) => of(line) > 0);
    return [...Map.groupBy(used, keyOf)].map(([key, some]) => [
      key,
      some.reduce((sum, line) => sum + of(line), 0),
    ]);
  }

  function reportOf(report: Report): VNode {
    const byDay = new Map(sumsBy(report.lines, ({ day }) => day));
    const series = Array.from({ length: days }, (_, index): Sum => {
      const day = new Date(Date.now() - (days - 1 - index) * DAY_MS)
        .toISOString()
        .slice(0, "2000-01-01".length);
      return [day, byDay.get(day) ?? 0];
    });
    const users = sumsBy(report.lines, ({ agent = "The default agent", model }) =>
      [agent, model].filter(Boolean).join(", with "),
    );
    const limit = report.quota[quota];
    return (
      <>
        <Chart label={label} series={series} />
        {limit !== undefined && <p class="muted">The quota is {grouped(limit)} a day.</p>}
        <details>
          <summary>By day, as a table</summary>
          <Sums columns={["Day", label]} sums={series.toReversed()} />
        </details>
        {users.length > 0 && <Sums columns={["Used by", label]} sums={users.sort((a, b) => b[1] - a[1])} />}
      </>
    );
  }

  return (
    <>
      <Heading
        title={`Usage of ${workspace}`}
        about="Days are in UTC. Fuel measures the work of cells and programs."
      />
      <div class="fields">
        <SelectField
          label="Measure"
          options={Object.entries(MEASURES).map(([key, measure]) => [key, measure.label])}
          value={shown}
          onChange={setShown}
        />
        <SelectField
          label="Period"
          options={PERIODS.map((each) => [each, `The last ${each} days`])}
          value={String(days)}
          onChange={setPeriod}
        />
      </div>
      <Show loaded={loaded}>{reportOf}</Show>
    </>
  );
}

function Chart({ label, series }: { label: string; series: Sum[] }): VNode {
  const amounts = series.map(([, amount]) => amount);
  const [total, most] = [amounts.reduce((sum, amount) => sum + amount), Math.max(...amounts)];
  const summary = `${label}: ${compact(total)} in all, and at most ${compact(most)} a day`;
  return (
    <figure class="card chart">
      <figcaption>{summary}</figcaption>
      <svg
        role="img"
        aria-label="A bar for each day. The table below has the numbers."
        viewBox={`0 0 ${series.length} 1`}
        preserveAspectRatio="none"
      >
        {series.map(([day, amount], index) => {
          // A small amount must not look like none.
          const height = amount > 0 ? Math.max(0.01, amount / most) : 0;
          return (
            <rect key={day} x={index + 0.1} y={1 - height} width={0.8} height={height}>
              <title>{`${day}: ${grouped(amount)}`}</title>
            </rect>
          );
        })}
      </svg>
      <small>{series[0]?.[0]}</small>
      <small>Today</small>
    </figure>
  );
}

function Sums({ columns, sums }: { columns: string[]; sums: Sum[] }): VNode {
  return (
    <Table columns={columns}>
      {sums.map(([name, amount]) => (
        <tr key={name}>
          <td class="main">{name}</td>
          <td>{grouped(amount)}</td>
        </tr>
      ))}
    </Table>
  );
}
