import { z } from "zod";
import { storedFileSchema } from "../../base/file-reference.ts";
import type { Emission } from "../../kernel/protocol.ts";
import type { Work } from "../../work/work.ts";
import type { GuestEvent } from "../trace/records.ts";

const EVENTS_PER_PAUSE = 200;

const number = z.int().nonnegative();
const text = z.string();
const name = z.string().max(1000);
const place = z.int().positive().optional();

const ending = z.object({
  stalled: z.boolean().optional(),
  refused: z.boolean().optional(),
  thrown: z
    .object({
      name,
      message: z.string(),
      thrownCode: name.optional(),
      frames: z.array(z.string()).max(20),
      line: place,
      column: place,
    })
    .optional(),
  preview: z.string().optional(),
  valueOmitted: name.optional(),
  droppedOutput: number.optional(),
  kept: number.optional(),
  notes: z.array(z.string()).max(20).optional(),
  images: z
    .array(storedFileSchema.extend({ name, type: name }))
    .max(20)
    .optional(),
});

const signalShape = z.discriminatedUnion("type", [
  z.object({ type: z.literal("effect"), n: number, name, span: number.optional() }),
  z.object({ type: z.literal("abort"), n: number }),
  z.object({
    type: z.literal("open"),
    span: number,
    parent: number.optional(),
    name,
    kind: z.enum(["getter", "mutator", "setup"]),
  }),
  z.object({ type: z.literal("close"), span: number, failed: z.boolean().optional() }),
  z.object({ type: z.literal("output") }),
  z.object({ type: z.literal("note"), text: name }),
  z.object({ type: z.literal("end"), ending }),
]);

const signal = z.compile(signalShape);
const call = z.object({ name, span: number.optional() });

/** Throws if the header is not that of a synchronous effect. */
export function parseCall(header: string): z.output<typeof call> {
  return call.parse(JSON.parse(header));
}

/** Nothing from a kernel is trusted. Throws on what the prelude would never have said. */
export async function parseEmissions(
  emissions: Emission[],
  effectsBefore: number,
  work: Work,
): Promise<GuestEvent[]> {
  const events: GuestEvent[] = [];
  let effects = effectsBefore;
  for (const emission of emissions) {
    const event = parseEmission(emission);
    if (event.type === "effect" && event.n !== ++effects) throw new Error("An effect is out of order.");
    if (events.push(event) % EVENTS_PER_PAUSE === 0) await work.pause();
  }
  return events;
}

function parseEmission({ header, payload, answer }: Emission): GuestEvent {
  if (answer) return { type: "call", ...parseCall(header), payload, answer };
  const event = signal.parse(JSON.parse(header));
  if (event.type === "output") return { ...event, payload: text.parse(JSON.parse(payload ?? "")) };
  if (event.type === "end" && payload !== undefined) JSON.parse(payload);
  return Object.assign(event, { payload });
}
