import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { type Onto, useFormEdit } from "../../data/use-form-edit.ts";
import { useFirstFocus } from "../../ui/dialog.tsx";
import { EditForm } from "../../ui/edit-form.tsx";
import { CheckField, JsonField, TextField } from "../../ui/fields.tsx";
import { changing, type OpenAgent, replacing, type ToolEntry } from "../definition.ts";
import { KINDS, type Kind, kindOf, targetOf } from "./kinds.ts";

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

function ordered({ name, type, description, ...rest }: ToolEntry): ToolEntry {
  return { name: name.trim(), type, description, ...rest };
}

export function ToolForm(props: Props & { initial: ToolEntry; isNew?: boolean }): VNode {
  const { agent, initial, isNew = false, close } = props;
  const subject = isNew ? `new ${initial.type} ${targetOf(initial)}` : initial.name;
  const edit = useFormEdit(`tool ${agent.definition.name} ${subject}`, initial);
  const { value: entry, at } = edit;
  const approval = at<boolean | "user" | undefined>("require_approval");
  const { Fields } = kindOf(initial);

  function save(onto: Onto<ToolEntry>): Promise<void> {
    if (isNew) return agent.change(replacing("tools", undefined, [ordered(entry)]));
    return agent.change(changing<ToolEntry>("tools", initial.name, (stored) => ordered(onto(stored))));
  }

  return (
    <EditForm edit={edit} submit={isNew ? "Add" : "Save"} onSave={save} close={close}>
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
    </EditForm>
  );
}
