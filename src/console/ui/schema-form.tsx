// Fields made from a JSON Schema. What has no plain control is typed as JSON, and the server checks it all.

import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import { isLongInteger, parseExactly } from "../../base/exact-json.ts";
import { partOf } from "../data/drafts.ts";
import { pretty } from "../data/format.ts";
import {
  CheckField,
  DraftContext,
  ExactNumberField,
  type FieldProps,
  JsonField,
  ListField,
  ParsedField,
  SelectField,
  TextField,
} from "./fields.tsx";

export interface Schema {
  type?: string | string[];
  title?: string;
  description?: string;
  format?: string;
  default?: unknown;
  const?: unknown;
  enum?: unknown[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  maxLength?: number;
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: unknown;
  required?: string[];
}

export type Values = Record<string, unknown>;

const LONG_TEXT_CHARS = 200;

interface Props {
  schema: Schema;
  values: Values;
  /** Nothing is required, and nothing is filled in. */
  isPartial?: boolean;
  onChange(values: Values): void;
}

function fieldsOf({ properties }: Schema): [string, Schema][] {
  return Object.entries(properties ?? {}).map(([key, field]) => [key, Object(field) as Schema]);
}

function isRequired({ required }: Schema, key: string): boolean {
  return Array.isArray(required) && required.includes(key);
}

/** The schema's defaults. A required checkbox that is left alone says no. */
export function initialValues(schema: Schema): Values {
  const entries = fieldsOf(schema).map(([key, field]): [string, unknown] => {
    if (field.default !== undefined || !isRequired(schema, key)) return [key, field.default];
    return [key, field.type === "boolean" ? false : field.properties && initialValues(field)];
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** `name`, unless the schema asks for a password, which must not go to the disk. */
export function draftFor(schema: Schema, name: string): string | undefined {
  return JSON.stringify(schema).includes('"password"') ? undefined : name;
}

export function SchemaFields({ schema, values, isPartial, onChange }: Props): VNode {
  const fields = fieldsOf(schema);
  if (fields.length === 0) {
    if (schema.additionalProperties === false) return <p class="muted">It takes no values.</p>;
    return (
      <JsonField<Values> label="Values, as JSON" value={values} onChange={(next) => onChange(next ?? {})} />
    );
  }

  function set(key: string, value: unknown): void {
    const entries = Object.entries({ ...values, [key]: value });
    onChange(Object.fromEntries(entries.filter(([, each]) => each !== undefined)));
  }

  return (
    <>
      {fields.map(([key, field]) => (
        <SchemaField
          key={key}
          name={key}
          schema={field}
          isPartial={isPartial}
          label={String(field.title ?? key)}
          hint={field.description && String(field.description)}
          placeholder={field.default === undefined ? undefined : textOf(field.default)}
          required={!isPartial && isRequired(schema, key)}
          value={Object.hasOwn(values, key) ? values[key] : undefined}
          onChange={(value) => set(key, value)}
        />
      ))}
    </>
  );
}

function textOf(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** For a value of any type. What is not JSON is text, unless it starts as JSON does. */
function looseValue(text: string): unknown {
  if (/^\s*(\[|"|\{(?!\{))/.test(text)) return parseExactly(text);
  const word = text.trim();
  const isLiteral =
    ["true", "false", "null"].includes(word) ||
    (String(Number(word)) === word && /\d$/.test(word) && !isLongInteger(word));
  return isLiteral ? JSON.parse(word) : text;
}

function looseText(value: unknown): string {
  return typeof value === "string" && !/^\s*[["{]/.test(value) && looseValue(value) === value
    ? value
    : pretty(value);
}

function choicesOf(schema: Schema): [unknown, string][] | undefined {
  if (Array.isArray(schema.enum)) return schema.enum.map((value) => [value, textOf(value)]);
  const variants = schema.oneOf ?? schema.anyOf;
  if (!Array.isArray(variants) || !variants.every((each) => each?.const !== undefined)) return undefined;
  return variants.map((each) => [each.const, textOf(each.title ?? each.const)]);
}

function SchemaField(props: FieldProps<unknown> & { schema: Schema; isPartial?: boolean }): VNode {
  const { schema, isPartial, ...field } = props;
  const { value, required, onChange } = field;
  const draft = useContext(DraftContext);
  const types = [schema.type].flat().filter((type) => type !== "null");
  const type = types.length === 1 ? types[0] : undefined;
  const fits = (kind: string): boolean => value === undefined || typeof value === kind;
  const unset: [unknown, string] = [undefined, required ? "Choose…" : "Not set"];

  const choices = choicesOf(schema);
  if (choices) return <SelectField {...field} options={[unset, ...choices]} />;
  if (type === "boolean" && required) return <CheckField {...field} value={value === true} />;
  if (type === "boolean") return <SelectField {...field} options={[unset, [true, "Yes"], [false, "No"]]} />;
  if ((type === "number" || type === "integer") && (fits("number") || isLongInteger(value)))
    return <ExactNumberField {...field} />;
  if (type === "string" && fits("string")) {
    const kind = schema.format === "date" || schema.format === "password" ? schema.format : "text";
    const rows = (schema.maxLength ?? 0) > LONG_TEXT_CHARS ? 4 : undefined;
    return (
      <TextField
        {...field}
        type={kind}
        rows={rows}
        value={value as string}
        onChange={(text) => onChange(text || undefined)}
      />
    );
  }
  if (type === "array" && schema.items && (value === undefined || Array.isArray(value))) {
    const items = choicesOf(schema.items);
    if (items) return <Choices {...field} value={value ?? []} choices={items} />;
    if (schema.items.type === "string" && !value?.some((item) => /[,\n]/.test(item)))
      return <ListField {...field} value={value} placeholder="Items, with commas between" />;
  }
  if (type === "object" && fieldsOf(schema).length > 0 && fits("object")) {
    return (
      <fieldset>
        <legend>{field.label}</legend>
        <DraftContext.Provider value={draft && partOf(draft, field.name ?? "")}>
          <SchemaFields
            schema={schema}
            values={(value ?? {}) as Values}
            isPartial={isPartial || !required}
            onChange={(next) => onChange(required || Object.keys(next).length > 0 ? next : undefined)}
          />
        </DraftContext.Provider>
      </fieldset>
    );
  }
  if (types.every((each) => each === undefined) || types.includes("string"))
    return (
      <ParsedField
        {...field}
        rows={2}
        isCode
        placeholder={field.placeholder ?? "Text, or JSON"}
        show={looseText}
        parse={looseValue}
      />
    );
  return <JsonField {...field} rows={2} placeholder={field.placeholder ?? "JSON"} />;
}

function Choices(props: FieldProps<unknown[]> & { choices: [unknown, string][] }): VNode {
  const { label, choices, value, onChange } = props;
  return (
    <fieldset>
      <legend>{label}</legend>
      {choices.map(([choice, text]) => (
        <CheckField
          key={text}
          label={text}
          value={value.includes(choice)}
          onChange={(isOn) => onChange(isOn ? [...value, choice] : value.filter((each) => each !== choice))}
        />
      ))}
    </fieldset>
  );
}
