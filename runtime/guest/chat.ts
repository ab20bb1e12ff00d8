// How files pass between a cell and the chat around it.
import { effect, syncEffect } from "./effects.ts";
import { fileClass, fileReference } from "./file.ts";
import { type Run, run } from "./run.ts";

const MAX_FILES = 20;

/** The host knows the files as `images`, and the effect's input as `image`, since stored kernels say so. */
function show(given: unknown): void {
  if (run.images.length >= MAX_FILES)
    throw new RangeError(`A cell can show ${MAX_FILES} files. Show the rest in another cell.`);
  const isBytes = given instanceof Uint8Array || given instanceof ArrayBuffer;
  const file = isBytes ? new (fileClass())([given as BlobPart], "file") : given;
  if (typeof file !== "object" || file === null || !fileReference(file)) {
    throw new TypeError(
      "show() gives a file to the user; an image is shown to the model too. It takes a File or bytes, " +
        'as in show(new File([text], "notes.txt")). For anything else, use console.log().',
    );
  }
  run.images.push(fileReference(syncEffect("file.show", { image: file })) as Run["images"][number]);
}

function chatFile(name: string): Promise<File> {
  return effect("chat.file", { name });
}

export const chatGlobals = { show, chatFile };
