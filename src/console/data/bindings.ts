// Ties the fields of a form to the places in one object.

export type Data = Record<string, unknown>;

export interface Binding<Value> {
  /** The path by which a refusal names it. */
  name?: string;
  value: Value;
  onChange(value: Value): void;
}

/** As in `<TextField {...at("call", "url")} />`. */
export type Binder = <Value>(...path: string[]) => Binding<Value>;

export function isData(value: unknown): value is Data {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function isSame(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

/** A copy. Empty text takes the key away, and so does an object whose last key has gone. */
export function withValue(data: Data, [key = "", ...rest]: string[], value: unknown): Data {
  const inner = rest.length > 0 ? withValue(isData(data[key]) ? data[key] : {}, rest, value) : undefined;
  const isGone = inner ? Object.keys(inner).length === 0 : value === undefined || value === "";
  const { [key]: _, ...others } = data;
  return isGone ? others : { ...data, [key]: inner ?? value };
}

export function binderOf<Whole extends object>(data: Whole, onChange: (data: Whole) => void): Binder {
  return <Value>(...path: string[]): Binding<Value> => ({
    name: path.join("."),
    value: path.reduce<unknown>(
      (outer, key) => (isData(outer) && Object.hasOwn(outer, key) ? (outer[key] ?? undefined) : undefined),
      data,
    ) as Value,
    onChange: (value) => onChange(withValue(data as Data, path, value) as Whole),
  });
}

/** For a checkbox whose key is left out when it has the value `absent`. */
export function flag(
  { name, value, onChange }: Binding<boolean | undefined>,
  absent: boolean = false,
): Binding<boolean> {
  return { name, value: value ?? absent, onChange: (isOn) => onChange(isOn === absent ? undefined : isOn) };
}

/** What differs in `after`, with `undefined` for a key that has gone. */
export function changesOf(before: Data, after: Data): Data {
  const keys = Object.keys({ ...before, ...after }).filter((key) => !isSame(before[key], after[key]));
  return Object.fromEntries(keys.map((key) => [key, after[key]]));
}
