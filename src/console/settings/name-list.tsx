import { X } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useSession } from "../data/session.ts";
import { IconButton } from "../ui/button.tsx";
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
  const [typed, setTyped] = useState("");

  async function added(): Promise<void> {
    await add(typed.trim());
    setTyped((now) => (now === typed ? "" : now));
    refresh();
  }

  return (
    <div class="stack name-list">
      {names.length === 0 ? (
        <p class="muted">None yet.</p>
      ) : (
        <ul class="row">
          {names.map((name) => (
            <li key={name} class="chip">
              <code>{name}</code>
              {!isReadOnly && (
                <IconButton icon={X} label={`Remove ${name}`} onClick={() => remove(name).then(refresh)} />
              )}
            </li>
          ))}
        </ul>
      )}
      {!isReadOnly && (
        <Form submit={submit} onSubmit={added}>
          <TextField {...field} required isCode value={typed} onChange={setTyped} />
        </Form>
      )}
    </div>
  );
}
