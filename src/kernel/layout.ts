import { HEAP_START, HEAP_TOP_ADDRESS, OBJECT_DATA, PROMISE_IS_HANDLED, RUNTIME, STATIC_END } from "./abi.ts";

/** The addresses and offsets that differ between builds. Homes store them with each engine: add, but never change. */
export interface Layout {
  staticEnd: number;
  heapStart: number;
  heapTopAddress: number;
  runtime: Record<keyof typeof RUNTIME, number>;
  objectData: number;
  promiseIsHandled: number;
}

/** Of the engine that this release builds. */
export const LAYOUT: Layout = {
  staticEnd: STATIC_END,
  heapStart: HEAP_START,
  heapTopAddress: HEAP_TOP_ADDRESS,
  runtime: RUNTIME,
  objectData: OBJECT_DATA,
  promiseIsHandled: PROMISE_IS_HANDLED,
};
