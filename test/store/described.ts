import { sql } from "kysely";
import { isPostgres } from "../../src/store/dialect.ts";
import type { Db } from "../../src/store/schema.ts";

/** Every table, column, key, index and trigger, as the database itself says it: a sorted line for each. */
export async function schemaOf(db: Db): Promise<string[]> {
  const query = isPostgres(db)
    ? sql<{ line: string }>`
        select format('table %s (%s)', table_name, string_agg(concat_ws(' ', column_name, data_type,
            'collate ' || collation_name, case is_nullable when 'NO' then 'not null' end, 'default ' || column_default,
            identity_generation, generation_expression), ', ' order by ordinal_position)) as line
          from information_schema.columns where table_schema = current_schema() group by table_name
        union all select replace(indexdef, schemaname || '.', '') from pg_indexes where schemaname = current_schema()
        union all select conname || ' ' || pg_get_constraintdef(oid) from pg_constraint
          where connamespace = current_schema()::regnamespace and contype <> 'n'
        union all select concat_ws(' ', trigger_name, action_timing, event_manipulation, event_object_table, action_statement)
          from information_schema.triggers where trigger_schema = current_schema()
        union all select proname || ': ' || prosrc from pg_proc where pronamespace = current_schema()::regnamespace`
    : sql<{ line: string }>`select sql as line from sqlite_schema where sql is not null`;
  return (await query.execute(db)).rows.map(({ line }) => line).sort();
}
