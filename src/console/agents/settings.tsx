import type { VNode } from "preact";
import { type Binding, flag, isData } from "../data/bindings.ts";
import { useFormEdit } from "../data/use-form-edit.ts";
import { EditForm } from "../ui/edit-form.tsx";
import { CheckField, JsonField, ListField, NumberField, SelectField, TextField } from "../ui/fields.tsx";
import type { OpenAgent } from "./definition.ts";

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
function listed({ value, ...rest }: Binding<string | string[] | undefined>): Binding<string[] | undefined> {
  return { ...rest, value: value === undefined ? value : [value].flat() };
}

export function AgentSettings({ agent: { definition, change } }: { agent: OpenAgent }): VNode {
  const edit = useFormEdit(`agent ${definition.name}`, definition);
  const { at } = edit;
  return (
    <EditForm edit={edit} submit="Save" onSave={change}>
      <TextField
        label="Description"
        hint="An agent that delegates to it reads this."
        {...at("description")}
      />
      <TextField label="Instructions" rows={7} {...at("instructions")} />
      {isData(definition.model) ? (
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
    </EditForm>
  );
}
