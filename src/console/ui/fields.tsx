import { type ComponentChildren, createContext, type VNode } from "preact";
import { useContext, useId, useState } from "preact/hooks";
import { isLongInteger, parseExactly } from "../../base/exact-json.ts";
import { partOf } from "../data/drafts.ts";
import { itemsOf, messageOf, pretty } from "../data/format.ts";
import { useDraftOrState } from "../data/use-draft.ts";
import { MistakesContext } from "./mistakes.ts";

export interface FieldProps<Value> {
  /** Its path in the request, as in "baseUrl". A refusal that names it is shown here. */
  name?: string;
  label: string;
  hint?: ComponentChildren;
  required?: boolean;
  placeholder?: string;
  value: Value;
  onChange(value: Value): void;
}

interface Control {
  id: string;
  required?: boolean;
  "data-field"?: string;
  "aria-invalid"?: boolean;
  "aria-describedby"?: string;
}

type Labelled = Pick<FieldProps<unknown>, "name" | "label" | "hint" | "required">;

/** What a control needs, and the lines below it. */
function useControl({ name, hint }: Labelled): [Control, VNode] {
  const id = useId();
  const mistake = useContext(MistakesContext).get(name ?? "");
  const described = [mistake && `${id}-mistake`, hint && `${id}-hint`].filter(Boolean).join(" ");
  const control = {
    id,
    "data-field": name,
    "aria-invalid": mistake ? true : undefined,
    "aria-describedby": described || undefined,
  };
  const notes = (
    <>
      {mistake && (
        <small id={`${id}-mistake`} class="mistake" role="alert">
          {mistake}
        </small>
      )}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </>
  );
  return [control, notes];
}

export function Field(props: Labelled & { children(control: Control): VNode }): VNode {
  const { label, required, children } = props;
  const [control, notes] = useControl(props);
  return (
    <div class="field">
      <label for={control.id} class={required ? "required" : undefined}>
        {label}
      </label>
      {children({ ...control, required })}
      {notes}
    </div>
  );
}

interface TextProps extends FieldProps<string | undefined> {
  type?: "text" | "password" | "url" | "date" | "time" | "datetime-local";
  /** Makes it a text area. */
  rows?: number;
  isCode?: boolean;
  /** Keeps the form from being sent, and says why. */
  fault?: string;
  /** Offered, and not the only values that it takes. */
  suggestions?: string[];
  onChange(value: string): void;
}

export function TextField(props: TextProps): VNode {
  const { type = "text", rows, isCode, fault = "", suggestions, placeholder, value = "", onChange } = props;
  const shared = {
    value,
    placeholder,
    ref: (control: HTMLInputElement | HTMLTextAreaElement | null) => control?.setCustomValidity(fault),
    class: isCode ? "mono" : undefined,
    spellcheck: !isCode,
    autocomplete: type === "password" ? "new-password" : "off",
    onInput: (event: { currentTarget: { value: string } }) => onChange(event.currentTarget.value),
  };
  return (
    <Field {...props}>
      {(control) =>
        rows ? (
          <textarea {...control} {...shared} rows={rows} />
        ) : (
          <>
            <input
              {...control}
              {...shared}
              type={type as "text"}
              list={suggestions && `${control.id}-list`}
            />
            {suggestions && (
              <datalist id={`${control.id}-list`}>
                {suggestions.map((each) => (
                  <option key={each} value={each} />
                ))}
              </datalist>
            )}
          </>
        )
      }
    </Field>
  );
}

interface ParsedProps<Value> extends FieldProps<Value | undefined> {
  rows?: number;
  isCode?: boolean;
  show(value: Value): string;
  /** What it throws keeps the form from being sent. Blank text is `undefined`, and is not given to it. */
  parse(text: string): Value;
}

/** The name of the draft that the fields inside belong to. */
export const DraftContext = createContext<string | undefined>(undefined);

interface Typed {
  text: string;
  /** The value that the field had then, as text. */
  shown: string;
  fault?: string;
}

/** Keeps the text as it was typed, for as long as `value` is the one that came from it. */
export function ParsedField<Value>(props: ParsedProps<Value>): VNode {
  const { label, name = label, rows, isCode, placeholder, value, onChange, show, parse } = props;
  const shown = value === undefined ? "" : show(value);
  const draft = useContext(DraftContext);
  const [parsed, setParsed] = useState<Typed>();
  const [unparsed, setUnparsed] = useDraftOrState<Typed | null>(draft && partOf(draft, name), null);
  const typed = [unparsed, parsed].find((each) => each?.shown === shown);

  function changed({ currentTarget: { value: text } }: { currentTarget: { value: string } }): void {
    try {
      const next = text.trim() ? parse(text) : undefined;
      setParsed({ text, shown: next === undefined ? "" : show(next) });
      setUnparsed(null);
      onChange(next);
    } catch (error) {
      setUnparsed({ text, shown, fault: messageOf(error) });
    }
  }

  const shared = {
    value: typed?.text ?? shown,
    ref: (control: HTMLInputElement | HTMLTextAreaElement | null) =>
      control?.setCustomValidity(typed?.fault ?? ""),
    placeholder,
    class: isCode ? "mono" : undefined,
    spellcheck: false,
    onInput: changed,
  };
  return (
    <Field {...props}>
      {(control) =>
        rows ? <textarea {...control} {...shared} rows={rows} /> : <input {...control} {...shared} />
      }
    </Field>
  );
}

export function JsonField<Value>({
  rows = 4,
  ...props
}: FieldProps<Value | undefined> & { rows?: number }): VNode {
  const parse = (text: string): Value => parseExactly(text) as Value;
  return <ParsedField<Value> {...props} rows={rows} isCode show={pretty} parse={parse} />;
}

export function ListField(props: FieldProps<string[] | undefined>): VNode {
  return <ParsedField<string[]> {...props} show={(items) => items.join(", ")} parse={itemsOf} />;
}

function parseNumber(text: string): number {
  if (Number.isFinite(Number(text))) return Number(text);
  throw new Error("Enter a number, such as 1200 or 3.5.");
}

export function NumberField(props: FieldProps<number | undefined>): VNode {
  return <ParsedField<number> {...props} show={String} parse={parseNumber} />;
}

/** For a number that may be an id: a long integer stays text. */
export function ExactNumberField(props: FieldProps<unknown>): VNode {
  const parse = (text: string): unknown => (isLongInteger(text.trim()) ? text.trim() : parseNumber(text));
  return <ParsedField<unknown> {...props} show={String} parse={parse} />;
}

interface SelectProps<Value> extends FieldProps<Value> {
  /** Each value, and its text. */
  options: [Value, string][];
}

/** Names as options, after one for no choice. */
export function namedOptions(none: string, names: string[]): [string | undefined, string][] {
  return [[undefined, none], ...names.map((name): [string, string] => [name, name])];
}

export function SelectField<Value>(props: SelectProps<Value>): VNode {
  const { options, value, onChange } = props;
  const chosen = options.findIndex(([each]) => each === value);
  // `required` takes an empty value as no choice.
  const valueAt = (index: number): string => (options[index]?.[0] === undefined ? "" : String(index));
  return (
    <Field {...props}>
      {(control) => (
        <select
          {...control}
          value={valueAt(chosen)}
          onChange={(event) => onChange(options[event.currentTarget.selectedIndex]?.[0] as Value)}
        >
          {options.map(([, text], index) => (
            <option key={index} value={valueAt(index)}>
              {text}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function CheckField(props: FieldProps<boolean>): VNode {
  const { label, value, onChange } = props;
  const [control, notes] = useControl(props);
  return (
    <div class="check">
      <input
        {...control}
        type="checkbox"
        checked={value}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
      <label for={control.id}>{label}</label>
      {notes}
    </div>
  );
}

export function SearchBox({ label, value, onChange }: FieldProps<string>): VNode {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={value}
      onInput={(event) => onChange(event.currentTarget.value)}
    />
  );
}
