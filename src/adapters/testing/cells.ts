import type { RunOptions } from "../../api/portable/link.ts";
import type { Runtime } from "../../api/runtime.ts";
import { AnyrtError } from "../../base/errors.ts";
import type { TestKit } from "./types.ts";

export async function cellsIn(runtime: Runtime): Promise<Pick<TestKit, "cell" | "value">> {
  const kernel = await runtime.kernel("test");
  return {
    cell: (code, options) => kernel.runCell(code, options),
    async value<Value>(code: string, options?: RunOptions): Promise<Value> {
      const result = await kernel.runCell(code, options);
      if (result.status === "ok") return result.value as Value;
      throw new AnyrtError(result.status === "error" ? result.error.code : result.status, result.digest);
    },
  };
}
