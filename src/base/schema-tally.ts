// The validator has no hooks. It reads each schema that it applies and each part of a value, so the counting is done there.

export type Count = (unit: "schema" | "member" | "character", amount: number) => void;

type Keywords = Record<string, unknown>;

/** The validator goes through these at each use of their schema. */
const LISTS = [
  "properties",
  "patternProperties",
  "required",
  "dependentRequired",
  "dependentSchemas",
  "dependencies",
];
const READ_THE_TEXT = ["minLength", "maxLength", "pattern", "format"];
/** Bytes are an object with a key for each. A few show whether the schema takes that. */
const SHOWN_BYTES = 16;

export class SchemaTally {
  private count: Count = () => {};
  /** A text has no parts, so the last one that was read is the one that is being checked. */
  private textLength = 0;

  constructor(schemas: Iterable<unknown>) {
    for (const schema of new Set(schemas)) if (typeof schema === "object") this.watch(schema as Keywords);
  }

  /** Gives `validate` a view of the value, and counts what it does. */
  during<Result>(count: Count, value: unknown, validate: (view: unknown) => Result): Result {
    this.count = count;
    return validate(this.view(value));
  }

  private watch(schema: Keywords): void {
    const { $recursiveAnchor, const: only, enum: choices } = schema;
    const members = LISTS.reduce((sum, key) => sum + Object.keys(Object(schema[key])).length, 0);
    const characters = JSON.stringify([only, choices]).length;
    const readsText = READ_THE_TEXT.some((key) => key in schema);
    // It is read once each time that the schema is applied.
    Object.defineProperty(schema, "$recursiveAnchor", {
      get: () => {
        this.count("schema", 1);
        this.count("member", members);
        this.count("character", characters + (readsText ? this.textLength : 0));
        return $recursiveAnchor;
      },
    });
  }

  private view(value: unknown): unknown {
    this.textLength = typeof value === "string" ? value.length : 0;
    if (typeof value !== "object" || value === null) return value;
    return value instanceof Uint8Array ? { ...value.subarray(0, SHOWN_BYTES) } : new Proxy(value, this.traps);
  }

  private readonly traps: ProxyHandler<object> = {
    get: (target, key) => {
      this.count("member", 1);
      return this.view(Reflect.get(target, key));
    },
    ownKeys: (target) => {
      const keys = Reflect.ownKeys(target);
      this.count("member", keys.length);
      return keys;
    },
  };
}
