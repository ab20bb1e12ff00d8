import { Trash2 } from "lucide-preact";
import type { VNode } from "preact";
import { DialogButton } from "./button.tsx";
import { Form } from "./form.tsx";

interface Props {
  name: string;
  /** What follows from it. */
  children: string;
  /** What would break. It is loaded when the dialog opens. */
  dependents?: VNode;
  onDelete(): Promise<unknown>;
}

export function DeleteButton({ name, children, dependents, onDelete }: Props): VNode {
  return (
    <DialogButton
      look="icon"
      icon={Trash2}
      label={`Delete ${name}`}
      title={`Delete ${name}?`}
      content={(close) => (
        <Form submit="Delete" isDangerous onSubmit={() => onDelete().then(close)} onCancel={close}>
          <p>{children}</p>
          {dependents}
        </Form>
      )}
    />
  );
}
