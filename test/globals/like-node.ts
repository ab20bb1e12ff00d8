import { expect, test } from "vitest";
import { open } from "../support/open.ts";

const AsyncFunction = (async () => {}).constructor as FunctionConstructor;

/** In scope for each expression: the name of what a function throws. */
const THROWN =
  "const thrown = (work) => { try { work(); return 'nothing' } catch (error) { return error.name } };";

/** One test, in one kernel: each expression must give what it gives in Node. */
export function likeNode(name: string, expressions: string[]) {
  test(name, async () => {
    const { value } = await open();
    for (const expression of expressions) {
      const code = `${THROWN} return [${expression}]`;
      const expected = JSON.parse(JSON.stringify(await new AsyncFunction(code)()));
      expect.soft(await value(code), expression).toEqual(expected);
    }
  });
}

/** Calls `work`, which must use nothing around it, in Node and in a kernel. Returns the cell's result. */
export async function sameInBoth<Input>(cell: (code: string) => Promise<any>, work: string, input: Input) {
  const result = await cell(`(${work})(${JSON.stringify(input)})`);
  expect(result.status, result.digest).toBe("ok");
  expect(result.value, JSON.stringify(input).slice(0, 300)).toEqual(new Function(`return ${work}`)()(input));
  return result;
}
