import { keepPreviousData, useQuery } from "@tanstack/preact-query";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { counted } from "../data/format.ts";
import { useSession } from "../data/session.ts";
import type { StoredFile } from "../data/types.ts";
import { explained } from "../data/wording.ts";

const ENDINGS = /\.(csv|tsv|xlsx)$/i;
const TYPES = /^text\/(csv|tab-separated-values)\b|spreadsheetml\.sheet$/;
const NUMBER = /^-?\d[\d.,]*%?$/;

export function isTable({ name, type }: StoredFile): boolean {
  return ENDINGS.test(name) || TYPES.test(type);
}

export function TableTop({ file: { hash, name } }: { file: StoredFile }): VNode {
  const { client } = useSession();
  const [chosen, choose] = useState<string>();
  const { data, error } = useQuery({
    queryKey: ["table top", hash, chosen],
    queryFn: () => client.previewTable(hash, { name, sheet: chosen }),
    staleTime: "static",
    placeholderData: keepPreviousData,
  });
  if (error) return <small>No preview. {explained(error).text}</small>;
  if (!data) return <small class="loading">Loading…</small>;

  const { rowCount, columnCount, sheet, sheets } = data;
  const [head = [], ...rows] = data.rows;
  const looks = head.map((_, at) =>
    rows.every((row) => NUMBER.test(row[at] || "0")) ? "number" : undefined,
  );
  const part = (shown: number, all: number, noun: string): string =>
    `${shown < all ? `${shown} of ` : ""}${counted(all, noun)}`;
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keys scroll only what can take the focus */}
      <div class="table" tabIndex={0} hidden={rowCount === 0}>
        <table aria-label={name}>
          <thead>
            <tr>
              {head.map((text, at) => (
                <th key={at} scope="col" class={looks[at]}>
                  {text || <span class="unseen">No name</span>}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row, index) => (
              <tr key={index}>
                {row.map((text, at) => (
                  <td key={at} class={looks[at]}>
                    {text}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <small class="row">
        <span class="grow">
          {rowCount === 0
            ? "It is empty."
            : `${part(rows.length, rowCount - 1, "row")}, ${part(head.length, columnCount, "column")}`}
        </span>
        {sheets.length > 1 && (
          <select
            aria-label={`Sheet of ${name}`}
            value={chosen ?? sheet}
            onChange={(event) => choose(event.currentTarget.value)}
          >
            {sheets.map((each) => (
              <option key={each} value={each}>
                {each}
              </option>
            ))}
          </select>
        )}
      </small>
    </>
  );
}
