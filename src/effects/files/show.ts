import { z } from "zod";
import { safeName } from "../../base/file-names.ts";
import { FileReference, fileSchema, isImage, MAX_MEDIA_BYTES } from "../../base/file-reference.ts";
import { defineEffect, type Effect, type EffectContext } from "../effect.ts";
import { HostFiles } from "./host-files.ts";
import { imageTypeOf } from "./media.ts";

const BYTES = "application/octet-stream";
const PLAIN_TYPE = /^[\w.+-]{1,50}\/[\w.+-]{1,100}(?=$|;)/;

/** Behind the global `show`. The guest lists what this returns in its ending. */
export function showEffect(): Effect {
  return defineEffect({
    name: "file.show",
    class: "read",
    cost: "metered",
    sync: true,
    input: z.object({ image: fileSchema }),
    label: ({ image }) => `show ${safeName(image.name)}`,
    run: ({ image }, context) => asGiven(image, context),
  });
}

/** A file on its way to a person has a safe name, and the type of an image only if it is one. */
export async function asGiven(
  file: FileReference,
  { space, store }: Pick<EffectContext, "space" | "store">,
): Promise<FileReference> {
  const { lookup, extension } = await import("mime-types");
  const size = Math.min(file.size, MAX_MEDIA_BYTES);
  const seen = imageTypeOf(await new HostFiles(store).read(space, new FileReference({ ...file, size })));
  const name = safeName(file.name);
  const stated = PLAIN_TYPE.exec(file.type)?.[0] ?? (lookup(name) || BYTES);
  const type = seen ?? (isImage({ ...file, size, type: stated }) ? BYTES : stated);
  const ending = name.includes(".") || type === BYTES ? false : extension(type);
  return new FileReference({ ...file, name: ending ? `${name}.${ending}` : name, type });
}
