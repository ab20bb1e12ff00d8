import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { useAction } from "../data/queries.ts";
import { DraftContext } from "./fields.tsx";
import { type Mistakes, MistakesContext, placed } from "./mistakes.ts";
import { Problem } from "./notice.tsx";

interface FormProps {
  /** The main button's text. */
  submit: string;
  isDangerous?: boolean;
  /** The name of the draft that has its values. Text that is no value yet is kept with that. */
  draft?: string;
  /** What it throws is shown, at the fields that it names, and what was typed stays. */
  onSubmit(): unknown;
  onCancel?(): void;
  /** More buttons. */
  beside?: ComponentChildren;
  children?: ComponentChildren;
}

export function Form({ submit, isDangerous, draft, onSubmit, onCancel, beside, children }: FormProps): VNode {
  const { isPending, error, mutate } = useAction();
  const [mistakes, setMistakes] = useState<Mistakes>(new Map());

  async function send(form: HTMLFormElement): Promise<void> {
    setMistakes(new Map());
    try {
      await onSubmit();
    } catch (refusal) {
      const controls = [...form.elements] as HTMLElement[];
      const { mistakes: found, rest } = placed(
        refusal,
        controls.flatMap(({ dataset }) => dataset.field ?? []),
      );
      setMistakes(found);
      const first = controls.find(({ dataset }) => found.has(dataset.field ?? ""));
      first?.closest("details")?.setAttribute("open", "");
      first?.focus();
      if (rest) throw rest;
    }
  }

  function submitted(event: Event): void {
    event.preventDefault();
    event.stopPropagation();
    const form = event.currentTarget as HTMLFormElement;
    if (!isPending) mutate(() => send(form));
  }

  // A choice takes its value only at "change", and to draw it before that would undo it.
  function changed({ target }: Event): void {
    const { field = "" } = (target as HTMLElement).dataset;
    const isChoice = (target as HTMLElement).matches("select, [type=checkbox]");
    if (mistakes.has(field) && !isChoice)
      setMistakes(new Map([...mistakes].filter(([name]) => name !== field)));
  }

  return (
    <form class="stack" onSubmit={submitted} onInput={changed}>
      <MistakesContext.Provider value={mistakes}>
        <DraftContext.Provider value={draft}>{children}</DraftContext.Provider>
      </MistakesContext.Provider>
      <footer class="row">
        <Problem error={error} />
        <button type="submit" class={`button ${isDangerous ? "danger" : "primary"}`} aria-busy={isPending}>
          {submit}
        </button>
        {onCancel && (
          <button type="button" class="button" onClick={onCancel}>
            Cancel
          </button>
        )}
        {beside}
      </footer>
    </form>
  );
}
