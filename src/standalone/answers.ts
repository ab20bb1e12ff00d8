// The synchronous effects of a small kernel. Each is a function of its input and the tools' listing, so whichever thread
// takes a step answers them, and no thread blocks for another.

import { z } from "zod";
import { decode, encode } from "../base/codec.ts";
import { AnyrtError, messageOf } from "../base/errors.ts";
import {
  HOST_PROGRAM_NAME,
  HOST_PROGRAM_SPEC,
  type HostProgram,
  hostListed,
  quoted,
  WORKING_SPACE,
} from "../catalog/entries.ts";
import { findTools } from "../catalog/find-tools.ts";
import { beforeGlobal, describeGlobal, type Globals, hasNamesake } from "../catalog/globals.ts";
import { describe, overview } from "../catalog/help-text.ts";
import { domainRequest, toAscii } from "../effects/guest/domain.ts";
import { intlAnswers, intlRequest } from "../effects/guest/intl.ts";
import { zoneAnswers, zoneRequest } from "../effects/guest/zone.ts";
import type { Outcome } from "../kernel/protocol.ts";
import type { HelpRequest, UseAnswer, UseRequest } from "../language/script.ts";
import { PRICES } from "../work/prices.ts";
import type { Meter } from "../work/task.ts";

export interface Listing {
  program: HostProgram;
  /** Differs when a kernel's binding of the tools would. */
  version: string;
}

/** What the build has made for the guest's globals. */
export interface GuestFiles {
  libraries: Record<string, string>;
  globals: Globals;
}

/** `maxFuel` is no less than the step has left. */
export type Answers = (
  header: string,
  payload: string | undefined,
  listing: Listing,
  maxFuel: number,
) => Outcome;

const text = z.string().max(1000);
const useRequest = z.object({ spec: text, known: text.optional() });
const helpRequest = z.object({ topic: text.optional(), path: z.array(text).max(2).optional() });
const libraryRequest = z.object({ name: text });

export function noSuchEffect(name: string): AnyrtError {
  if (name.startsWith("file.") || name === "chat.file")
    return new AnyrtError(
      "forbidden",
      "This kernel keeps no files. Pass a file's text, or its bytes as a Uint8Array.",
    );
  const what = name.startsWith("http.") ? "has no network" : `has no ${quoted(name)}`;
  return new AnyrtError("forbidden", `This kernel ${what}. It reaches only its tools, which help() lists.`);
}

export function answersWith({ libraries, globals }: GuestFiles): Answers {
  const [zone, intl] = [zoneAnswers(), intlAnswers()];

  function library(name: string, meter: Meter): string {
    if (!Object.hasOwn(libraries, name)) throw noSuchEffect(name);
    const code = libraries[name] as string;
    meter.charge(PRICES.statement + code.length * PRICES.character);
    return code;
  }

  function answerTo(name: string, input: unknown, listing: Listing, meter: Meter): unknown {
    switch (name) {
      case "catalog.use":
        return link(useRequest.parse(input), listing, meter);
      case "catalog.help":
        return help(helpRequest.parse(input), listing, globals, meter);
      case "guest.library":
        return library(libraryRequest.parse(input).name, meter);
      case "guest.zone":
        return zone(zoneRequest.parse(input), meter);
      case "guest.intl":
        return intl(intlRequest.parse(input), meter);
      case "guest.domain":
        return toAscii.run(domainRequest.parse(input).domain, meter);
      default:
        throw noSuchEffect(name);
    }
  }

  return (header, payload, listing, maxFuel) => {
    let fuel = 0;
    // The step is charged what this has counted, and so stops before the guest sees the error.
    const charge = (more: number): void => {
      fuel += Math.ceil(more);
      if (fuel > maxFuel) throw new Error("The fuel is gone.");
    };
    try {
      const { name } = JSON.parse(header) as { name: unknown };
      const value = encode(answerTo(String(name), decode(payload), listing, { charge }));
      return { value, fuel };
    } catch (error) {
      if (error instanceof AnyrtError) return { error: { code: error.code, message: error.message }, fuel };
      // The host's own stack, which the guest has nearly used up, must stop the step as it would in the engine.
      if (error instanceof RangeError && /call stack/.test(error.message)) throw error;
      const message = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
      return { error: { code: "invalid_input", message }, fuel };
    }
  };
}

function requireTools(spec: string, { methods }: HostProgram): void {
  if (spec === HOST_PROGRAM_SPEC && methods.length > 0) return;
  const others = methods.length > 0 ? `The only one is "${HOST_PROGRAM_SPEC}".` : "This kernel has no tools.";
  throw new AnyrtError("program_not_found", `No program ${quoted(spec)}. ${others}`);
}

function link({ spec, known }: UseRequest, { program, version }: Listing, meter: Meter): UseAnswer {
  requireTools(spec, program);
  if (known === `${version} ${spec}`) return { version, id: spec };
  meter.charge(program.methods.length * PRICES.row);
  const methods = program.methods.map(({ name, kind, effect }) => ({ name, kind, effect }));
  return { version, id: spec, program: { id: spec, space: WORKING_SPACE, methods, hash: version } };
}

function help(
  { topic = "", path = [] }: HelpRequest,
  { program }: Listing,
  globals: Globals,
  meter: Meter,
): string {
  const tools = { ...hostListed(program), name: HOST_PROGRAM_SPEC, shadowed: false };
  const programs = program.methods.length > 0 ? [tools] : [];
  const query = topic.trim();
  const [spec = "", ...dotted] = (query === HOST_PROGRAM_NAME ? HOST_PROGRAM_SPEC : query).split(".");
  meter.charge(program.methods.length * PRICES.row);
  if (query === "") return overview(programs);
  if (/@v\d+$/.test(spec)) {
    requireTools(spec, program);
    return describe(tools, [...dotted, ...path], false);
  }
  const global = describeGlobal(globals, query);
  if (global && !hasNamesake(programs, query)) return global;
  const search = findTools(programs, query, meter);
  let next = search.next();
  while (!next.done) next = search.next();
  return beforeGlobal(next.value, global);
}
