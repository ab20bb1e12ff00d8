// Runs once, when the boot image is built. Every kernel starts with what it leaves behind.
import { addMethods } from "./additions.ts";
import { defineGlobals, rememberBuiltins } from "./builtins.ts";
import { hooks } from "./cell.ts";
import { chatGlobals } from "./chat.ts";
import { connectedUrl } from "./connections.ts";
import { guestConsole } from "./console.ts";
import { localiseDates, offsetForEngine } from "./dates.ts";
import { settle } from "./effects.ts";
import { cut } from "./ending.ts";
import { REMOVED_GLOBALS } from "./library-table.ts";
import { poll, start } from "./lifecycle.ts";
import { defineLibraryGlobals } from "./loader.ts";
import { help, useFrom } from "./programs.ts";
import { random } from "./random.ts";
import { run } from "./run.ts";
import { keepSpansAcrossThen } from "./spans.ts";
import { timerGlobals } from "./timers.ts";
import { rememberVitals } from "./vital.ts";

for (const name of REMOVED_GLOBALS) Reflect.deleteProperty(globalThis, name);
Math.random = random;
keepSpansAcrossThen();
addMethods();
defineGlobals({
  Date: localiseDates(),
  use: useFrom(undefined),
  help,
  console: guestConsole,
  $cut: cut,
  ...timerGlobals,
  ...chatGlobals,
  connectedUrl,
});
defineLibraryGlobals();
rememberBuiltins();
rememberVitals();
Object.defineProperty(globalThis, "__anyrt", { value: hooks });

/** The one function that the host calls. See `Instance` in src/kernel. */
export function entry(message: string, first: string, second: string): string {
  if (message === "poll") return poll();
  if (message === "offset") return offsetForEngine(first);
  if (message === "rejected") run.unhandled.set(first, second);
  else if (message === "handled") run.unhandled.delete(first);
  else if (message === "start") start(JSON.parse(first));
  else {
    if (run.resolved.size > 0) run.resolved.clear();
    settle(+first, second);
  }
  return "";
}
