import pg from "pg";

interface Plain {
  text: string;
  /** Only texts, numbers, bytes and nulls. */
  values: unknown[];
}

/** Sends `earlier` and `last` in one round trip. The server skips all that follows an error. */
export function sendBatch(
  client: pg.PoolClient,
  earlier: Plain[],
  last: pg.QueryConfig,
): Promise<pg.QueryResult> {
  return new Promise((resolve, reject) => {
    const config = { ...last, queryMode: "extended" } as pg.QueryConfig;
    const query = new pg.Query(config, (error, results) =>
      error ? reject(error) : resolve([results].flat().at(-1) as pg.QueryResult),
    );
    const submitLast = query.submit.bind(query);
    query.submit = (connection) => {
      connection.stream.cork();
      try {
        for (const statement of earlier) submit(connection, statement);
        return submitLast(connection);
      } finally {
        connection.stream.uncork();
      }
    };
    client.query(query);
  });
}

/** Without the "sync" that would ask the server for an answer. */
function submit(connection: pg.Connection, { text, values }: Plain): void {
  connection.parse({ text, name: "", types: [] }, true);
  connection.bind({ values: values.map(toWire) }, true);
  connection.describe({ type: "P" }, true);
  connection.execute({}, true);
}

function toWire(value: unknown): Buffer | string | null {
  if (value instanceof Uint8Array) return Buffer.from(value.buffer, value.byteOffset, value.byteLength);
  return value === null ? null : String(value);
}
