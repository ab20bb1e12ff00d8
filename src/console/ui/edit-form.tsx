import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { FormEdit, Onto } from "../data/use-form-edit.ts";
import { Button } from "./button.tsx";
import { Conflict } from "./conflict.tsx";
import { Form } from "./form.tsx";

interface Props<Value, Result> {
  edit: FormEdit<Value>;
  submit: string;
  onSave(onto: Onto<Value>): Promise<Result>;
  /** Once the page has been loaded again. */
  onSaved?(result: Result): void;
  /** Of a dialog. Cancel discards what was typed, and any other way out keeps it. */
  close?(): void;
  children: ComponentChildren;
}

/** The form of a `useFormEdit`, which shows both versions of what was also changed elsewhere. */
export function EditForm<Value, Result>(props: Props<Value, Result>): VNode {
  const { edit, submit, onSave, onSaved, close, children } = props;
  const { clash, isChanged, discard } = edit;
  const [wasKept] = useState(isChanged);
  const versions = useRef<HTMLDivElement>(null);
  // In a long form they would be out of sight.
  useEffect(() => void versions.current?.scrollIntoView({ block: "center" }), [clash?.path.join()]);

  async function save(): Promise<void> {
    const result = await edit.save(onSave);
    close?.();
    onSaved?.(result);
  }

  function cancel(): void {
    discard();
    close?.();
  }

  const beside = isChanged && (
    <>
      {!close && <Button onClick={discard}>Discard changes</Button>}
      {wasKept && <small>It has your unsaved changes.</small>}
    </>
  );
  return (
    <Form draft={edit.draft} submit={submit} onSubmit={save} onCancel={close && cancel} beside={beside}>
      {children}
      {clash && (
        <div ref={versions} class="stack">
          <strong>Two versions of “{clash.path.at(-1)}”</strong>
          <Conflict
            mine={clash.mine}
            theirs={clash.theirs}
            onKeepMine={() => clash.settle(clash.mine)}
            onTakeTheirs={() => clash.settle(clash.theirs)}
          />
        </div>
      )}
    </Form>
  );
}
