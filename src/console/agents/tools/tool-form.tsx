import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { binderOf } from "../../data/bindings.ts";
import { useFirstFocus } from "../../ui/dialog.tsx";
import { CheckField, JsonField, TextField } from "../../ui/fields.tsx";
import { Form } from "../../ui/form.tsx";
import { changing, type OpenAgent, replacing, type ToolEntry } from "../definition.ts";
import { useRebase } from "../use-rebase.ts";
import { KINDS, type Kind, kindOf } from "./kinds.ts";

interface Props {
  agent: OpenAgent;
  close(): void;
}

/** First the kind, then what it picks from, if anything, and then the form. */
export function AddTool({ agent, close }: Props): VNode {
  const [kind, setKind] = useState<Kind>();
  const [picked, setPicked] = useState<ToolEntry>();
  const element = useFirstFocus<HTMLDivElement>([kind, picked]);

  if (!kind) {
    return (
      <div ref={element} class="choices">
        {KINDS.map((each) => (
          <button key={each.type} type="button" class="choice" onClick={() => setKind(each)}>
            <each.icon aria-hidden />
            <strong>{each.label}</strong>
            <small>{each.about}</small>
          </button>
        ))}
      </div>
    );
  }
  return (
    <div ref={element} class="stack">
      <p class="row muted">
        <kind.icon aria-hidden />
        {kind.label}: {kind.about.replace(/^./, (letter) => letter.toLowerCase())}.
      </p>
      {kind.Picker && !picked ? (
        <kind.Picker agent={agent} onPick={setPicked} close={close} />
      ) : (
        <ToolForm agent={agent} initial={picked ?? { name: "", type: kind.type }} isNew close={close} />
      )}
    </div>
  );
}

export function ToolForm(props: Props & { initial: ToolEntry; isNew?: boolean }): VNode {
  const { agent, initial, isNew = false, close } = props;
  const [opened] = useState(initial);
  const [entry, setEntry] = useState(initial);
  const rebase = useRebase();
  const at = binderOf(entry, setEntry);
  const approval = at<boolean | "user" | undefined>("require_approval");
  const { Fields } = kindOf(initial);

  async function save(): Promise<void> {
    const { name, type, description, ...rest } = entry;
    const ordered = { name: name.trim(), type, description, ...rest };
    const changed = changing<ToolEntry>("tools", opened.name, (stored) => rebase(opened, ordered, stored));
    await agent.change(isNew ? replacing("tools", undefined, [ordered]) : changed);
    close();
  }

  return (
    <Form submit={isNew ? "Add" : "Save"} onSubmit={save} onCancel={close}>
      <TextField label="Name" required isCode placeholder="find_order" {...at("name")} />
      <TextField
        label="Description"
        rows={2}
        hint="The model chooses a tool by this. Say what it does, and when to use it."
        {...at("description")}
      />
      <Fields agent={agent} entry={entry} isNew={isNew} at={at} />
      <details open={initial.bind !== undefined}>
        <summary>Fixed arguments</summary>
        <JsonField
          label="Values, by argument"
          rows={3}
          placeholder={'{ "customer": "{{context.customer_id}}" }'}
          hint="The model does not see these arguments, and cannot set them."
          {...at("bind")}
        />
      </details>
      <CheckField
        label="Require Approval"
        hint="Each call waits for staff."
        value={Boolean(approval.value)}
        onChange={(isOn) => approval.onChange(isOn || undefined)}
      />
      {approval.value && (
        <CheckField
          label="Ask the person in the chat instead"
          value={approval.value === "user"}
          onChange={(isOn) => approval.onChange(isOn ? "user" : true)}
        />
      )}
    </Form>
  );
}
