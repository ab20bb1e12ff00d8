import type { Nodes } from "hast";
import type { Meter } from "../../work/task.ts";

export interface Tree {
  root: Nodes;
  title?: string;
}

export interface Reading {
  meter: Meter;
  /** What was skipped, or is in doubt. */
  notes: string[];
  /** The first and the last page of a PDF, from 1. */
  pages?: [number, number];
}
