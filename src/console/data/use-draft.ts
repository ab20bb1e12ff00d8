// State that outlives a reload, a closed tab and a change of page, and is the same in every tab. It goes at sign-out.
// It is on the disk in the clear, so a key or a password belongs in `useState`.

import { useLayoutEffect, useState } from "preact/hooks";
import { isSame } from "./bindings.ts";
import { type Access, useSession } from "./session.ts";

type Setter<Value> = (next: Value | ((old: Value) => Value)) => void;

/** In the store, where each token has drafts of its own in each working space. */
export function draftKey({ me, workspace }: Access, name: string): string {
  return `${me.name} ${workspace} ${name}`;
}

/**
 * As `useState`, with what discards the draft once it is saved. Nothing is kept while the value is `initial`.
 * Each change stores the whole value, so files belong in a draft of their own.
 */
export function useDraft<Value>(name: string, initial: Value): [Value, Setter<Value>, () => void] {
  const session = useSession();
  const { drafts } = session;
  const key = draftKey(session, name);
  const [, setHeard] = useState(drafts.get(key));
  useLayoutEffect(() => {
    const hear = (): void => setHeard(drafts.get(key));
    hear();
    return drafts.subscribe(hear);
  }, [key]);

  const read = (): Value => (drafts.get(key) as Value | undefined) ?? initial;
  const set: Setter<Value> = (next) => {
    const value = next instanceof Function ? next(read()) : next;
    drafts.set(key, isSame(value, initial) ? undefined : value);
  };
  return [read(), set, () => drafts.discard(key)];
}

/** A draft, or with no `name` plain state. */
export function useDraftOrState<Value>(
  name: string | undefined,
  initial: Value,
): [Value, Setter<Value>, () => void] {
  const draft = useDraft(name ?? "", initial);
  const [value, set] = useState(initial);
  return name === undefined ? [value, set, () => set(initial)] : draft;
}

interface Edit<Value> {
  /** What was typed, or else what is stored. */
  value: Value;
  /** What was stored when the typing began. */
  base: Value;
  isChanged: boolean;
  /** It has been changed both here and elsewhere. */
  isStale: boolean;
  set(value: Value): void;
  discard(): void;
}

/** A draft of a change to something that is stored, and that others may change meanwhile. */
export function useEdit<Value>(name: string, stored: Value): Edit<Value> {
  const [draft, setDraft, discard] = useDraft<{ base: Value; value: Value } | null>(name, null);
  const isChanged = draft !== null && !isSame(draft.value, stored);
  const { base, value } = isChanged ? draft : { base: stored, value: stored };
  const set = (next: Value): void => setDraft(isSame(next, stored) ? null : { base, value: next });
  // It was saved, though the reply was lost. If it stayed, it would come back against the next change.
  useLayoutEffect(() => void (draft && !isChanged && discard()), [draft, isChanged]);
  return { value, base, isChanged, isStale: !isSame(base, stored), set, discard };
}
