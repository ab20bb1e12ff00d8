// What goes into the type checker and what comes out. Types only, so that reading them loads no parser.

import type { Fault } from "../../base/errors.ts";

export interface ProgramText {
  /** One of `sources`. */
  entry: string;
  /** Text by path from the program's folder. */
  sources: Record<string, string>;
}

export interface CheckRequest {
  /** The targets and whatever they may `use`, by the spec as it is written there. */
  programs: Record<string, ProgramText>;
  /** The specs whose faults are wanted. */
  targets: string[];
  /** The real path of the overlay's folder. Only with it are imports looked for on disk. */
  root?: string;
  /** If given, a `use()` of any other spec is reported too. */
  loadable?: string[];
}

/** `file` is a path from programs/, such as `name@vN.ts` or `../lib/money.ts`. `column` counts from 1. */
export interface TypeFault extends Fault {
  column: number;
  /** For a `use()` that is not loadable: its spec. */
  spec?: string;
}
