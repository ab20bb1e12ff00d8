// A form may have been open for long. It saves only what was changed in it, onto what is stored by then.

import { useRef } from "preact/hooks";
import { type Data, isData, isSame } from "../data/bindings.ts";

export type Rebase = <Value>(opened: Value, typed: Value, stored: Value) => Value;

/** It throws if a value was changed both in the form and elsewhere. A second save then replaces that value. */
export function useRebase(): Rebase {
  const told = useRef("");
  return <Value>(opened: Value, typed: Value, stored: Value): Value => {
    const clashes: string[] = [];
    const value = rebased([opened, typed, stored], [], clashes) as Value;
    const said = clashes.join("\n");
    if (said === "" || said === told.current) return value;
    told.current = said;
    throw new Error(`Nothing was saved: this was changed elsewhere too. Save again to replace it.\n${said}`);
  };
}

function rebased(versions: [unknown, unknown, unknown], path: string[], clashes: string[]): unknown {
  const [opened, typed, stored] = versions;
  if (isSame(opened, typed)) return stored;
  if (isSame(opened, stored) || isSame(typed, stored)) return typed;
  if (!isData(typed) || !isData(stored)) {
    const now = stored === undefined ? "gone" : JSON.stringify(stored);
    clashes.push(`${path.join(".") || "It"} is now ${now}.`);
    return typed;
  }
  const before: Data = isData(opened) ? opened : {};
  const entries = Object.keys({ ...stored, ...typed }).map((key) => [
    key,
    rebased([before[key], typed[key], stored[key]], [...path, key], clashes),
  ]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
