import { ListFilter, X } from "lucide-preact";
import type { ComponentChild, VNode } from "preact";
import type { Binding } from "../data/bindings.ts";
import type { Json, Property } from "../data/types.ts";
import { useDraft } from "../data/use-draft.ts";
import { DialogButton, IconButton } from "../ui/button.tsx";
import { NumberField, SelectField, TextField } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";
import { type Condition, meaningOf, type Test, testsFor } from "./conditions.ts";
import { LinkField } from "./link-field.tsx";
import { ObjectLink } from "./properties.tsx";

const CHANGED: Property = { xKey: "updatedAt", name: "Changed", kind: "date" };

interface Props extends Binding<Condition[]> {
  space: string;
  typeKey: string;
  properties: Property[];
}

export function TableFilter({ space, typeKey, properties: own, value, onChange }: Props): VNode {
  const properties = [...own, CHANGED];
  return (
    <>
      <DialogButton
        icon={ListFilter}
        title="Add a filter"
        content={(close) => (
          <ConditionForm
            space={space}
            typeKey={typeKey}
            properties={properties}
            onAdd={(added) => onChange([...value, added])}
            close={close}
          />
        )}
      >
        Add filter
      </DialogButton>
      {value.map(([key, test, operand], index) => {
        const property = properties.find(({ xKey }) => xKey === key);
        return (
          <span key={index} class="chip">
            <span>
              {property?.name || key} {meaningOf(test).words} {operandOf(space, property, operand)}
            </span>
            <IconButton
              icon={X}
              label={`Remove filter ${index + 1}`}
              onClick={() => onChange(value.toSpliced(index, 1))}
            />
          </span>
        );
      })}
    </>
  );
}

function operandOf(space: string, property: Property | undefined, operand: Json | undefined): ComponentChild {
  if (operand === undefined) return null;
  if (property?.kind.startsWith("link")) return <ObjectLink space={space} id={String(operand)} />;
  return <strong>{typeof operand === "boolean" ? (operand ? "Yes" : "No") : String(operand)}</strong>;
}

interface FormProps extends Pick<Props, "space" | "typeKey" | "properties"> {
  onAdd(condition: Condition): void;
  close(): void;
}

function ConditionForm({ space, typeKey, properties, onAdd, close }: FormProps): VNode {
  const start = ({ xKey, kind }: Property): Condition => [xKey, testsFor(kind)[0] as Test];
  const draft = `filter ${space} ${typeKey}`;
  const blank = start(properties[0] as Property);
  const [kept, set, discard] = useDraft(draft, blank);
  // The draft may be older than the removal of its property.
  const [key, test, operand] = properties.some(({ xKey }) => xKey === kept[0]) ? kept : blank;
  const property = properties.find(({ xKey }) => xKey === key) ?? CHANGED;
  const { isBare } = meaningOf(test);

  function end(): void {
    discard();
    close();
  }

  function add(): void {
    onAdd(isBare ? [key, test] : [key, test, operand]);
    end();
  }

  return (
    <Form draft={draft} submit="Add" onSubmit={add} onCancel={end}>
      <div class="fields">
        <SelectField
          label="Property"
          options={properties.map((each) => [each, each.name || each.xKey])}
          value={property}
          onChange={(chosen) => set(start(chosen))}
        />
        <SelectField
          label="Condition"
          options={testsFor(property.kind).map((each) => [each, meaningOf(each).words])}
          value={test}
          onChange={(chosen) => set([key, chosen, operand])}
        />
      </div>
      {!isBare && (
        <Operand
          key={key}
          space={space}
          property={property}
          value={operand}
          onChange={(next) => set([key, test, next])}
        />
      )}
    </Form>
  );
}

function Operand(props: Binding<Json | undefined> & { space: string; property: Property }): VNode {
  const {
    space,
    property: { kind, options },
    value,
    onChange,
  } = props;
  const field = { label: "Value", required: true, onChange };
  const choices: [Json, string][] | undefined =
    kind === "boolean"
      ? [
          [true, "Yes"],
          [false, "No"],
        ]
      : options?.map((option) => [option, option]);
  if (choices) return <SelectField {...field} options={[[undefined, "Choose…"], ...choices]} value={value} />;
  if (kind === "number") return <NumberField {...field} value={value as number} />;
  if (kind.startsWith("link"))
    return (
      <LinkField
        {...field}
        space={space}
        value={value ? [String(value)] : []}
        onChange={([id]) => onChange(id)}
      />
    );
  return <TextField {...field} type={kind === "date" ? "date" : "text"} value={value as string} />;
}
