// A form may be open for long. It shows and saves only what was changed in it, on top of what is stored by then.

import { useQueryClient } from "@tanstack/preact-query";
import { useLayoutEffect } from "preact/hooks";
import { type Binder, binderOf, type Data, isData, isSame, withValue } from "./bindings.ts";
import { reload } from "./queries.ts";
import { useDraft } from "./use-draft.ts";

/** A value that was changed both in the form and elsewhere. */
interface Clash {
  path: string[];
  base: unknown;
  mine: unknown;
  theirs: unknown;
}

/** Gives the form's changes on top of what is stored now. It throws if they clash. */
export type Onto<Value> = (stored: Value) => Value;

export interface FormEdit<Value> {
  /** The name of its draft. */
  draft: string;
  value: Value;
  at: Binder;
  isChanged: boolean;
  /** The first that is still to be settled. */
  clash: (Clash & { settle(value: unknown): void }) | undefined;
  set(value: Value): void;
  discard(): void;
  save<Result>(write: (onto: Onto<Value>) => Promise<Result>): Promise<Result>;
}

/** The changes are kept as the draft `name`. For something new, `stored` is the blank form. */
export function useFormEdit<Value extends object>(name: string, stored: Value): FormEdit<Value> {
  const queries = useQueryClient();
  const [draft, setDraft, discard] = useDraft<{ base: Value; value: Value } | null>(`form ${name}`, null);
  const clashes: Clash[] = [];
  const value = draft ? (rebased([draft.base, draft.value, stored], [], clashes) as Value) : stored;
  const isChanged = !isSame(value, stored);
  useLayoutEffect(() => void (draft && !isChanged && setDraft(null)), [draft, isChanged]);

  /** The base moves up to what is stored, other than where that would hide a clash. */
  function keep(next: Value, open: Clash[]): void {
    const base = open.reduce((data, each) => withValue(data, each.path, each.base), stored as Data);
    setDraft({ base: base as Value, value: next });
  }

  function onto(now: Value): Value {
    const found: Clash[] = [];
    const merged = rebased([stored, value, now], [], found) as Value;
    if (clashes.length + found.length === 0) return merged;
    void reload(queries);
    throw new Error(
      "Nothing was saved, since it was changed elsewhere too. Choose a version, and save again.",
    );
  }

  async function save<Result>(write: (onto: Onto<Value>) => Promise<Result>): Promise<Result> {
    const result = await write(onto);
    await reload(queries);
    // What was typed during the save is a change to what was saved.
    let typed: typeof draft = null;
    setDraft((now) => {
      typed = now && !isSame(now.value, draft?.value) ? { base: value, value: now.value } : null;
      return typed;
    });
    if (!typed) discard();
    return result;
  }

  const set = (next: Value): void => keep(next, clashes);
  const [first, ...later] = clashes;
  const clash = first && {
    ...first,
    settle: (chosen: unknown) => keep(withValue(value as Data, first.path, chosen) as Value, later),
  };
  return { draft: `form ${name}`, value, at: binderOf(value, set), isChanged, clash, set, discard, save };
}

function rebased(versions: [unknown, unknown, unknown], path: string[], clashes: Clash[]): unknown {
  const [base, mine, theirs] = versions;
  if (isSame(base, mine)) return theirs;
  if (isSame(base, theirs) || isSame(mine, theirs)) return mine;
  if (!isData(mine) || !isData(theirs)) {
    clashes.push({ path, base, mine, theirs });
    return mine;
  }
  const before: Data = isData(base) ? base : {};
  const entries = Object.keys({ ...theirs, ...mine }).map((key) => [
    key,
    rebased([before[key], mine[key], theirs[key]], [...path, key], clashes),
  ]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
