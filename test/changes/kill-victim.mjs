// Makes one call, and is killed as it stores the object with the given number.
import { openRuntime } from "../../dist/index.js";
import { Statement } from "../../dist/store/sqlite/statement.js";

const [home, method, argument, objects] = process.argv.slice(2);
const runtime = await openRuntime({ home });
let left = Number(objects);
const { all } = Statement.prototype;
Statement.prototype.all = function (parameters) {
  const rows = all.call(this, parameters);
  // Only the statement that stores updates gives these two columns.
  const isUpdate = Object.keys(rows[0] ?? {}).join() === "object_id,seq";
  if (isUpdate && --left === 0) process.kill(process.pid, "SIGKILL");
  return rows;
};
await runtime[method](JSON.parse(argument));
await runtime.close();
