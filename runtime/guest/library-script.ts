// Runs a library's code. The prelude and the upgrades for earlier ones each bundle it.
import { evaluate } from "./host.ts";

export type Library = Record<string, unknown>;

/** `scope` has the built-ins, and the kit as `__kit`. */
export function evaluateLibrary(name: string, code: string, scope: object): Library {
  const script = `(function ({${Object.keys(scope).join()}}) {${code}\n})`;
  const exported = evaluate<(names: object) => Library>(script, `library-${name}`)(scope);
  // The bundler renames what has the name of a global, and cells see the names of classes.
  for (const [key, value] of Object.entries(exported)) {
    if (typeof value === "function") Object.defineProperty(value, "name", { value: key });
  }
  return exported;
}
