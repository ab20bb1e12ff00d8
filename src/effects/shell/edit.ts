import type { z } from "zod";
import { applyEdits, areQuick, type editsSchema } from "../../base/edits.ts";
import { CONTENT_PRICES } from "../../work/prices.ts";
import { defineTask, type Task } from "../../work/task.ts";

export type Edits = z.output<typeof editsSchema>;

/** The text keeps its line ends if they are all CRLF. */
export const editText: Task<{ text: string; edits: Edits }, string> = defineTask({
  file: "effects/shell/edit",
  name: "editText",
  isQuick: ({ text, edits }) => areQuick(text.length, edits),
  run({ text, edits }, meter) {
    const isCrlf = text.includes("\r\n") && !/(?<!\r)\n/.test(text);
    const fit = (part: string): string => (isCrlf ? part.replace(/\r?\n/g, "\r\n") : part);
    return edits.reduce((current, { oldText, newText }) => {
      meter.charge(current.length * CONTENT_PRICES.soughtCharacter);
      return applyEdits(current, [{ oldText: fit(oldText), newText: fit(newText) }]);
    }, text);
  },
});
