// What the guest is given to run. Types only, because the guest's code imports them too.

/** Leads from a place in generated code back to the text as its author gave it. */
export interface Positions {
  /** Source map `mappings`, last transformation first. Only the final one may have several sources. */
  maps: string[];
  /** How a stack names each source, such as `cell`, `mailbox@v1` or `mailbox@v1/parse.ts`. */
  sources: string[];
  /** The line and column of each character outside the BMP, which QuickJS counts as one column, not two. */
  astral: [line: number, column: number][];
}

export interface CellScript {
  /** The body of an async function. */
  code: string;
  /** The variables that the cell declares in its kernel. */
  declares: string[];
  positions: Positions;
}

export interface ProgramScript {
  /** The body of a strict function that sets `module.exports`. */
  code: string;
  /** Every name that the code mentions. Those of built-ins are bound, so a cell's variable cannot hide them. */
  mentions: string[];
  positions: Positions;
}

export type SpanKind = "getter" | "mutator" | "setup";

export interface MethodBinding {
  /** For an effect: the keys of its input that the arguments give, in order. Absent: the first argument is the input. */
  keys?: string[];
  name: string;
  /** A method with a kind gets a span for each call. */
  kind?: SpanKind;
  /** In a program of the host's: the effect that the method is. It takes the first argument, `{}` if none. */
  effect?: string;
  /** For a `setup` method: the methods of the object that it returns. */
  members?: MethodBinding[];
}

export interface LinkedProgram {
  /** `space:name@vN`, with the name of the space that holds it; `tools@v1` for the host's tools. */
  id: string;
  /** The space in which its own `use()` calls start. */
  space: string;
  /** Absent in a program of the host's. */
  script?: ProgramScript;
  methods: MethodBinding[];
  /** Of the script and the methods. Absent in traces of format 11. */
  hash?: string;
}

/** The input of the synchronous effect `catalog.use`. */
export interface UseRequest {
  spec: string;
  /** The `space` of the program that asks; absent for a cell. */
  from?: string;
  /** `version id` of the last answer to this very request, if the kernel still holds the module. */
  known?: string;
}

export interface UseAnswer {
  /** Changes whenever any resolution might. */
  version: string;
  id: string;
  /** Absent when `known` is still the version. */
  program?: LinkedProgram;
}

/** The input of the synchronous effect `catalog.help`, which answers with text. Empty: list what there is. */
export interface HelpRequest {
  /** A program's `id`, or whatever string the cell passed: a spec, or words to look for. */
  topic?: string;
  /** `[method]`, or `[setupMethod, member]`. */
  path?: string[];
  /** Describe the object that the `setup` method at `path` returned, not the method. */
  bound?: boolean;
}

export interface CellFault {
  message: string;
  line?: number;
  column?: number;
}

export type CompiledCell = { script: CellScript } | { fault: CellFault };
