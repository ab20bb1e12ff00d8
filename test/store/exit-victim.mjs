// Exits while a thread is inside SQLite's driver, making rows.

import { scanOnThread } from "../../dist/store/sqlite/scan.js";
import { TaskThread } from "../../dist/work/task-thread.js";

const sql = `with recursive numbers (n) as (select 1 union all select n + 1 from numbers limit 100000)
  select n, n || 'th' from numbers where n > 1 or examined(1, n)`;
const input = { source: ":memory:", scan: { sql, parameters: [], patterns: [], fuel: 0 } };
const thread = new TaskThread(2 ** 28);
await thread.ready;
const job = { file: scanOnThread.file, name: scanOnThread.name, input, maxFuel: 100 };
void thread.perform(job, new AbortController().signal, scanOnThread.endsItself);
setInterval(() => thread.fuel > 0 && process.exit(7), 1);
