import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { type Binding, binderOf, flag, isData } from "../data/bindings.ts";
import { CheckField, JsonField, ListField, NumberField, SelectField, TextField } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";
import type { OpenAgent } from "./definition.ts";
import { useRebase } from "./use-rebase.ts";

/** The key, its label, and an example. */
const REACH = [
  ["programs", "Programs", "any@v1, recall@v1"],
  ["skills", "Skills", "Their names"],
  ["spaces", "Spaces", "Beside its working space"],
  ["hosts", "Hosts", "api.example.com"],
  ["secrets", "Secrets", "For its own fetch"],
] as const;

const INTERNAL_TOOLS = {
  plan: "Plan",
  memory: "Chat notes",
  widget: "Forms",
  finish: "Finish",
  skills: "Read skills",
};

const APPROVALS: [boolean | undefined, string][] = [
  [undefined, "As in anyrt.yaml"],
  [true, "Every write waits for approval"],
  [false, "Only the tools that require it"],
];

/** A definition may give "*" in the place of a list. */
function listed({ value, onChange }: Binding<string | string[] | undefined>): Binding<string[] | undefined> {
  return { value: value === undefined ? value : [value].flat(), onChange };
}

export function AgentSettings({ agent: { definition, change } }: { agent: OpenAgent }): VNode {
  const [saved, setSaved] = useState(definition);
  const [draft, setDraft] = useState(definition);
  const at = binderOf(draft, setDraft);
  const rebase = useRebase();

  async function save(): Promise<void> {
    await change((stored) => rebase(saved, draft, stored));
    setSaved(draft);
  }

  return (
    <Form submit="Save" onSubmit={save}>
      <TextField
        label="Description"
        hint="An agent that delegates to it reads this."
        {...at("description")}
      />
      <TextField label="Instructions" rows={7} {...at("instructions")} />
      {isData(saved.model) ? (
        <JsonField label="Model" {...at("model")} />
      ) : (
        <TextField
          label="Model"
          isCode
          placeholder="provider/name"
          hint="Empty: the codegen tier."
          {...at("model")}
        />
      )}
      <fieldset>
        <legend>What it may reach</legend>
        <small>Nothing but its tools, and what is listed here with commas between. A * stands for all.</small>
        <div class="fields">
          {REACH.map(([key, label, placeholder]) => (
            <ListField key={key} label={label} placeholder={placeholder} {...listed(at(key))} />
          ))}
        </div>
        <CheckField label="The shell, if it is on in anyrt.yaml" {...flag(at("shell"))} />
      </fieldset>
      <fieldset>
        <legend>Internal tools</legend>
        <div class="row loose">
          {Object.entries(INTERNAL_TOOLS).map(([key, label]) => (
            <CheckField key={key} label={label} {...flag(at("internal_tools", key), true)} />
          ))}
        </div>
      </fieldset>
      <div class="fields">
        <SelectField label="Approval" options={APPROVALS} {...at("approve_writes")} />
        <NumberField label="Most steps in a turn" {...at("limits", "steps")} />
        <NumberField label="Most tokens in a turn" {...at("limits", "tokens")} />
      </div>
      <JsonField
        label="Output schema"
        hint="A JSON Schema for the result of every turn. Empty: a result in words."
        rows={3}
        {...at("output_schema")}
      />
    </Form>
  );
}
