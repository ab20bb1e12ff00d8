// What goes into the compiler and what comes out. Types only, so that reading them loads no parser.

import type { Declaration } from "../../base/connections.ts";
import type { Fault } from "../../base/errors.ts";
import type { Entrant } from "../../base/fair-limit.ts";
import type { ProgramScript, SpanKind } from "../script.ts";

export interface ProgramSource {
  /** `name@vN`. */
  spec: string;
  /** Text by path from the program's folder. Those of lib/ that it does not import are dropped. */
  files: Record<string, string>;
  /** One of `files`. */
  entry: string;
  /** The folder whose `node_modules` the program may import from. Absent: it may import no package. */
  packagesFrom?: string;
}

export interface ParameterFacts {
  /** Empty if it is destructured. */
  name: string;
  isOptional: boolean;
  isRest?: boolean;
  /** JSON Schema. */
  schema: Record<string, unknown>;
}

export interface MethodFacts {
  name: string;
  kind?: SpanKind;
  /** It is called with `new`. */
  isClass?: boolean;
  /** Whether it appears in the listing. An unlisted method is still callable. */
  listed: boolean;
  summary: string;
  doc: string;
  /** `(parameters): result` on one line, for each overload. */
  signatures: string[];
  /** The same with the comments inside them, where they have any. */
  detailedSignatures?: string[];
  /** The declarations of the types that the signatures mention. */
  types: string[];
  /** Of the first signature. An app tool's input is made of them. */
  parameters?: ParameterFacts[];
  /** For a `setup` method or a class: the methods of the object that it returns. */
  members?: MethodFacts[];
}

export interface ProgramFacts {
  doc: string;
  isTool: boolean;
  /** The prompt has its summary, and not its methods. */
  isBrief?: true;
  methods: MethodFacts[];
  connection?: Declaration;
  /** In an overlay: those that a model's code may reach without approval. */
  hosts?: string[];
}

/** `sources` are the files to store. A fault's `file` is a key of the source's `files`. */
export type Compiled =
  | { sources: Record<string, string>; entry: string; facts: ProgramFacts; script: ProgramScript }
  | { faults: Fault[] };

export type Compile = (source: ProgramSource, asker?: Entrant) => Promise<Compiled>;
