import { Pencil, Plus } from "lucide-preact";
import type { VNode } from "preact";
import { flag } from "../data/bindings.ts";
import { type Onto, useFormEdit } from "../data/use-form-edit.ts";
import { DialogButton } from "../ui/button.tsx";
import { DeleteButton } from "../ui/delete-button.tsx";
import { EditForm } from "../ui/edit-form.tsx";
import { CheckField, TextField } from "../ui/fields.tsx";
import { Heading, Table } from "../ui/layout.tsx";
import { Badge } from "../ui/notice.tsx";
import { type ContextField, changing, type OpenAgent, replacing } from "./definition.ts";

export function ContextFields({ agent }: { agent: OpenAgent }): VNode {
  const fields = agent.definition.context ?? [];
  return (
    <>
      <Heading
        title="Context"
        about={
          <>
            Values that each chat is given, and the model does not see. A tool gets one as{" "}
            <code>{"{{context.NAME}}"}</code>.
          </>
        }
      >
        <DialogButton
          icon={Plus}
          title="Add a context field"
          content={(close) => <FieldForm agent={agent} close={close} />}
        >
          Add Field
        </DialogButton>
      </Heading>
      {fields.length > 0 && (
        <Table columns={["Name", "Description", "Default", ""]}>
          {fields.map((field) => (
            <tr key={field.name}>
              <td>
                <code>{field.name}</code> {field.required && <Badge tone="wait">required</Badge>}{" "}
                {field.in_prompt && <Badge tone="busy">in the prompt</Badge>}
              </td>
              <td class="main">{field.description}</td>
              <td>{field.default}</td>
              <td class="buttons">
                <DialogButton
                  look="icon"
                  icon={Pencil}
                  label={`Edit ${field.name}`}
                  title={`Edit ${field.name}`}
                  content={(close) => <FieldForm agent={agent} old={field} close={close} />}
                />
                <DeleteButton
                  name={field.name}
                  onDelete={() => agent.change(replacing("context", field.name, []))}
                >
                  New chats will not be asked for it.
                </DeleteButton>
              </td>
            </tr>
          ))}
        </Table>
      )}
    </>
  );
}

function FieldForm({ agent, old, close }: { agent: OpenAgent; old?: ContextField; close(): void }): VNode {
  const edit = useFormEdit(`context ${agent.definition.name} ${old?.name ?? ""}`, old ?? { name: "" });
  const { at } = edit;
  const trimmed = (field: ContextField): ContextField => ({ ...field, name: field.name.trim() });

  function save(onto: Onto<ContextField>): Promise<void> {
    if (!old) return agent.change(replacing("context", undefined, [trimmed(edit.value)]));
    return agent.change(changing<ContextField>("context", old.name, (stored) => trimmed(onto(stored))));
  }

  return (
    <EditForm edit={edit} submit="Save" onSave={save} close={close}>
      <TextField label="Name" required isCode placeholder="customer_id" {...at("name")} />
      <TextField label="Description" {...at("description")} />
      <TextField label="Default" {...at("default")} />
      <CheckField label="Required" hint="A chat cannot start without it." {...flag(at("required"))} />
      <CheckField label="In the prompt" hint="The model can read its value." {...flag(at("in_prompt"))} />
    </EditForm>
  );
}
