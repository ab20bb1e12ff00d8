type Copies = Map<object, unknown>;
type Fields = Record<string, unknown>;
type ViewConstructor = new (buffer: unknown, byteOffset: number, length: number) => unknown;

const ERRORS: Record<string, ErrorConstructor> = {
  EvalError,
  RangeError,
  ReferenceError,
  SyntaxError,
  TypeError,
  URIError,
};
const BOXES = [Boolean, Number, String, BigInt];
const UNCLONEABLE =
  /^(Promise|Weak(Map|Set|Ref)|FinalizationRegistry|Symbol|Node|(Async)?Generator|.* Iterator)$/;

function refuse(what: string): never {
  throw new DOMException(`${what} could not be cloned.`, "DataCloneError");
}

function define(target: object, key: string, value: unknown, enumerable: boolean): void {
  Object.defineProperty(target, key, { value, enumerable, writable: true, configurable: true });
}

function clone(value: unknown, copies: Copies): unknown {
  if (typeof value === "function") refuse(`The function ${value.name || "(anonymous)"}`);
  if (typeof value === "symbol") refuse(value.toString());
  if (typeof value !== "object" || value === null) return value;
  const known = copies.get(value);
  if (known) return known;
  if (Array.isArray(value)) return withFields(value, new Array(value.length), copies);
  if (Object.getPrototypeOf(value) === Object.prototype) return withFields(value, {}, copies);
  const copy = cloneBuiltin(value, copies);
  if (!copy) return withFields(value, {}, copies);
  copies.set(value, copy);
  return copy;
}

function withFields(source: object, copy: object, copies: Copies): object {
  copies.set(source, copy);
  for (const key of Object.keys(source)) {
    const item = clone((source as Fields)[key], copies);
    if (key === "__proto__") define(copy, key, item, true);
    else (copy as Fields)[key] = item;
  }
  return copy;
}

/** `undefined` for an instance of a class, which becomes a plain object. */
function cloneBuiltin(value: object, copies: Copies): unknown {
  if (value instanceof Date) return new Date(value.getTime());
  if (value instanceof RegExp) return new RegExp(value.source, value.flags);
  if (value instanceof Error) return cloneError(value, copies);
  if (value instanceof Map) {
    const copy = new Map();
    copies.set(value, copy);
    for (const [key, item] of [...value]) copy.set(clone(key, copies), clone(item, copies));
    return copy;
  }
  if (value instanceof Set) {
    const copy = new Set();
    copies.set(value, copy);
    for (const item of [...value]) copy.add(clone(item, copies));
    return copy;
  }
  if (value instanceof ArrayBuffer) return cloneBuffer(value);
  const tag = String((value as Record<symbol, unknown>)[Symbol.toStringTag]);
  if (ArrayBuffer.isView(value)) {
    const View = (globalThis as unknown as Record<string, ViewConstructor>)[tag] as ViewConstructor;
    const { length = value.byteLength } = value as { length?: number };
    return new View(clone(value.buffer, copies), value.byteOffset, length);
  }
  if (BOXES.some((box) => value instanceof box)) return Object(value.valueOf());
  if (UNCLONEABLE.test(tag)) refuse(`#<${tag}>`);
  // These never change, so one can stand for its copy.
  return tag === "Blob" || tag === "File" || tag.startsWith("Temporal.") ? value : undefined;
}

function cloneBuffer(buffer: ArrayBuffer): ArrayBuffer {
  if (buffer.detached) refuse("A detached ArrayBuffer");
  const { byteLength, maxByteLength, resizable } = buffer;
  const copy = new ArrayBuffer(byteLength, resizable ? { maxByteLength } : undefined);
  new Uint8Array(copy).set(new Uint8Array(buffer));
  return copy;
}

function cloneError(error: Error, copies: Copies): Error {
  const { name, message, stack } = error;
  const Kind = Object.hasOwn(ERRORS, name) ? (ERRORS[name] as ErrorConstructor) : Error;
  const copy = error instanceof DOMException ? new DOMException(message, name) : new Kind(message);
  copies.set(error, copy);
  define(copy, "stack", stack, false);
  if (Object.hasOwn(error, "cause")) define(copy, "cause", clone(error.cause, copies), false);
  return copy;
}

export function structuredClone(...values: [value?: unknown, options?: { transfer?: unknown[] }]): unknown {
  if (values.length === 0) throw new TypeError("The value argument must be specified");
  const [value, options] = values;
  const transfer = [...(options?.transfer ?? [])];
  if (!transfer.every((item) => item instanceof ArrayBuffer)) {
    throw new TypeError("Only an ArrayBuffer can be transferred.");
  }
  if (new Set(transfer).size < transfer.length) refuse("An ArrayBuffer that is transferred twice");
  const copy = clone(value, new Map());
  for (const buffer of transfer) buffer.transfer(0);
  return copy;
}
