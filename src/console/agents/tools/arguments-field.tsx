// A tool's input schema: as rows where it is plain enough, and else as JSON.

import { Plus, X } from "lucide-preact";
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Binding, binderOf, flag, isSame } from "../../data/bindings.ts";
import { Button, IconButton } from "../../ui/button.tsx";
import { CheckField, JsonField, SelectField, TextField } from "../../ui/fields.tsx";
import type { Schema } from "../../ui/schema-form.tsx";

const TYPES: [string, string][] = [
  ["string", "Text"],
  ["number", "Number"],
  ["integer", "Whole number"],
  ["boolean", "Yes or no"],
  ["array", "List"],
  ["object", "Object"],
];

interface Argument {
  name?: string;
  type: string;
  description?: string;
  required?: boolean;
}

/** `undefined` if rows would lose a part of it. */
function rowsOf(schema: Schema | undefined): Argument[] | undefined {
  const { type: _, properties = {}, required = [], ...more } = schema ?? {};
  const fields = Object.entries(Object(properties) as Record<string, Schema>);
  const isPlain = fields.every(([, field]) => {
    const { type, description: _, ...rest } = Object(field) as Schema;
    return TYPES.some(([each]) => each === type) && Object.keys(rest).length === 0;
  });
  if (!isPlain || Object.keys(more).length > 0 || !Array.isArray(required)) return undefined;
  if (!required.every((name) => fields.some(([key]) => key === name))) return undefined;
  return fields.map(([name, { type, description }]) => ({
    name,
    type: type as string,
    description,
    required: required.includes(name),
  }));
}

function schemaOf(rows: Argument[]): Schema | undefined {
  if (rows.length === 0) return undefined;
  const named = rows.map((row) => ({ ...row, name: row.name?.trim() ?? "" }));
  const required = named.filter((row) => row.required).map(({ name }) => name);
  return {
    type: "object",
    properties: Object.fromEntries(named.map(({ name, type, description }) => [name, { type, description }])),
    required: required.length > 0 ? required : undefined,
  };
}

function faultOf(rows: Argument[], index: number): string | undefined {
  const names = rows.map(({ name }) => name?.trim());
  const name = names[index];
  return name && names.indexOf(name) < index ? `There is an argument "${name}" already.` : undefined;
}

export function ArgumentsField({ name, value, onChange }: Binding<Schema | undefined>): VNode {
  const [typed, setTyped] = useState<Argument[]>();
  const [isJson, setJson] = useState(() => !rowsOf(value));
  // Rows may be unnamed or named alike, which a schema cannot hold. They count until it is changed elsewhere.
  const rows = isJson ? undefined : typed && isSame(schemaOf(typed), value) ? typed : rowsOf(value);
  const [added, setAdded] = useState(0);
  const lastRow = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => void (added > 0 && lastRow.current?.querySelector("input")?.focus()), [added]);
  if (!rows)
    return (
      <JsonField
        name={name}
        label="Input schema"
        rows={8}
        hint="A JSON Schema of one object."
        value={value}
        onChange={onChange}
      />
    );

  function set(next: Argument[]): void {
    setTyped(next);
    onChange(schemaOf(next));
  }

  function add(): void {
    set([...(rows ?? []), { type: "string", required: true }]);
    setAdded(added + 1);
  }

  return (
    <fieldset>
      <legend>Arguments</legend>
      {rows.map((row, index) => {
        const at = binderOf(row, (next) => set(rows.with(index, next)));
        return (
          <div key={index} ref={index === rows.length - 1 ? lastRow : undefined} class="argument">
            <TextField label="Argument" required isCode fault={faultOf(rows, index)} {...at("name")} />
            <SelectField label="Type" options={TYPES} {...at("type")} />
            <TextField label="Meaning" {...at("description")} />
            <CheckField label="Required" {...flag(at("required"))} />
            <IconButton
              icon={X}
              label={`Remove argument ${index + 1}`}
              onClick={() => set(rows.toSpliced(index, 1))}
            />
          </div>
        );
      })}
      <div class="row">
        <Button icon={Plus} onClick={add}>
          Add argument
        </Button>
        <Button look="quiet" onClick={() => setJson(true)}>
          Write a JSON Schema
        </Button>
      </div>
    </fieldset>
  );
}
