import { z } from "zod";
import { AnyrtError } from "./errors.ts";
import { shown, strict } from "./strict.ts";

export const editsSchema = z
  .array(strict({ oldText: z.string().min(1), newText: z.string() }))
  .min(1)
  .max(100);

/** A search for a text that nearly occurs everywhere takes as long as both lengths multiplied. */
const MAX_QUICK_COMPARISONS = 2_000_000;

/** Whether the edits of a text of `chars` characters are sure to take only a moment. */
export function areQuick(chars: number, edits: z.output<typeof editsSchema>): boolean {
  const longest = edits.reduce((sum, { newText }) => sum + newText.length, chars);
  return edits.reduce((sum, { oldText }) => sum + longest * oldText.length, 0) <= MAX_QUICK_COMPARISONS;
}

/** Applies the edits in turn. Each `oldText` must occur exactly once by then. */
export function applyEdits(text: string, edits: z.output<typeof editsSchema>): string {
  return edits.reduce((current, { oldText, newText }) => {
    const at = current.indexOf(oldText);
    if (at < 0) {
      const fix = "Read the text again, and copy the part exactly.";
      throw new AnyrtError(
        "edit_not_found",
        `${shown(oldText)} is not in the text, so nothing was changed. ${fix}`,
      );
    }
    if (current.includes(oldText, at + 1)) {
      const fix = "Add some of the text around it.";
      throw new AnyrtError(
        "edit_ambiguous",
        `${shown(oldText)} occurs more than once, so nothing was changed. ${fix}`,
      );
    }
    return current.slice(0, at) + newText + current.slice(at + oldText.length);
  }, text);
}
