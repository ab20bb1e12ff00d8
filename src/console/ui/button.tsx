import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { useAction } from "../data/queries.ts";
import { Dialog } from "./dialog.tsx";
import { Problem } from "./notice.tsx";

interface Common {
  disabled?: boolean;
  "aria-expanded"?: boolean;
  /** While a promise that it returns is pending the button waits, and a failure is shown in a dialog. */
  onClick(): unknown;
}

interface Props extends Common {
  icon?: LucideIcon;
  look?: "primary" | "danger" | "quiet" | "icon";
  label?: string;
  children?: ComponentChildren;
}

export function Button({ icon: Icon, look, label, onClick, disabled, children, ...rest }: Props): VNode {
  const { isPending, error, mutate, reset } = useAction();
  return (
    <>
      <button
        {...rest}
        type="button"
        class={`button ${look ?? ""}`}
        aria-label={label}
        title={label}
        aria-busy={isPending}
        disabled={disabled}
        onClick={() => isPending || mutate(onClick)}
      >
        {Icon && <Icon aria-hidden />}
        {children}
      </button>
      {error && (
        <Dialog title="That did not work" onClose={reset}>
          <Problem error={error} />
        </Dialog>
      )}
    </>
  );
}

export function IconButton(props: Common & { icon: LucideIcon; label: string }): VNode {
  return <Button {...props} look="icon" />;
}

interface OpenerProps extends Omit<Props, "onClick"> {
  title: string;
  isWide?: boolean;
  content(close: () => void): ComponentChildren;
}

/** A button that opens a dialog. */
export function DialogButton({ title, isWide, content, ...button }: OpenerProps): VNode {
  const [isOpen, setOpen] = useState(false);
  const close = (): void => setOpen(false);
  return (
    <>
      <Button {...button} onClick={() => setOpen(true)} />
      {isOpen && (
        <Dialog title={title} isWide={isWide} onClose={close}>
          {content(close)}
        </Dialog>
      )}
    </>
  );
}
