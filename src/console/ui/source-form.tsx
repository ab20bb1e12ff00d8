import type { ComponentChildren, VNode } from "preact";
import { useEdit } from "../data/use-draft.ts";
import { Button } from "./button.tsx";
import { CodeEditor } from "./code-editor.tsx";
import { Conflict } from "./conflict.tsx";
import { Form } from "./form.tsx";

interface Props {
  /** What has been typed is kept under this, until it is saved. */
  of: string;
  language: string;
  /** As it is stored. */
  source: string;
  /** It is only called for a change to `source`. If the server has a newer one, it must throw and load that. */
  onSave(source: string): Promise<void>;
  /** Fields above the source. */
  children?: ComponentChildren;
}

export function SourceForm({ of, language, source, onSave, children }: Props): VNode {
  const { value, base, isChanged, isStale, set, discard } = useEdit(`source ${of}`, source);
  const replace = (): Promise<void> => onSave(value).then(discard);

  async function save(): Promise<void> {
    if (isStale) throw new Error("Nothing was saved, since that would undo the change shown above.");
    await replace();
  }

  return (
    <Form
      submit="Save"
      onSubmit={save}
      beside={isChanged && <Button onClick={discard}>Discard changes</Button>}
    >
      {children}
      <div class="cell">
        <CodeEditor label="Source" language={language} value={value} onChange={set} />
      </div>
      {isStale && (
        <Conflict base={base} mine={value} theirs={source} onKeepMine={replace} onTakeTheirs={discard} />
      )}
    </Form>
  );
}
