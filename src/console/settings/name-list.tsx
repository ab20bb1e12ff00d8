import type { VNode } from "preact";
import { useSession } from "../data/session.ts";
import { useDraft } from "../data/use-draft.ts";
import { Chips } from "../ui/chips.tsx";
import { TextField } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";

interface Props {
  names: string[];
  /** The field that adds one. `name` is how a refusal names it. */
  field: { name: string; label: string; placeholder?: string; suggestions?: string[] };
  submit: string;
  isReadOnly?: boolean;
  add(name: string): Promise<void>;
  remove(name: string): Promise<void>;
}

/** A list that is changed an item at a time, so that two editors never undo each other. */
export function NameList({ names, field, submit, isReadOnly, add, remove }: Props): VNode {
  const { refresh } = useSession();
  const [typed, setTyped] = useDraft(`list ${field.label} ${submit}`, "");

  async function added(): Promise<void> {
    await add(typed.trim());
    setTyped((now) => (now === typed ? "" : now));
    refresh();
  }

  return (
    <div class="stack">
      {names.length === 0 ? (
        <p class="muted">None yet.</p>
      ) : (
        <Chips names={names} remove={isReadOnly ? undefined : remove} />
      )}
      {!isReadOnly && (
        <Form submit={submit} onSubmit={added}>
          <TextField {...field} required isCode value={typed} onChange={setTyped} />
        </Form>
      )}
    </div>
  );
}
