import { z } from "zod";
import { AnyrtError } from "../../base/errors.ts";
import { FileReference, fileSchema } from "../../base/file-reference.ts";
import { grouped } from "../../base/measure.ts";
import { defineEffect, type Effect } from "../effect.ts";
import { HostFiles } from "./host-files.ts";
import { IMAGE_FORMATS, imageTypeOf, MAX_MEDIA_BYTES } from "./media.ts";

const MAX_NAME_CHARS = 100;

/** Behind the global `show`. It checks the image, and the guest then lists it in its ending. */
export function showEffect(): Effect {
  return defineEffect({
    name: "file.show",
    class: "read",
    cost: "metered",
    sync: true,
    input: z.object({ image: fileSchema }),
    label: ({ image }) => `show ${image.name.slice(0, MAX_NAME_CHARS)}`,
    async run({ image }, { space, store }) {
      const name = image.name.slice(0, MAX_NAME_CHARS).toWellFormed();
      if (image.size > MAX_MEDIA_BYTES) {
        const limit = `a model takes at most ${grouped(MAX_MEDIA_BYTES)}. Get a smaller version.`;
        throw new AnyrtError("too_large", `"${name}" has ${grouped(image.size)} bytes, and ${limit}`);
      }
      const type = imageTypeOf(await new HostFiles(store).read(space, image));
      if (type) return new FileReference({ ...image, name, type });
      const fix = 'Read a PDF with use("llm@v1").read(file, prompt), and text or SVG with file.text().';
      throw new AnyrtError("unsupported_file", `"${name}" is not a ${IMAGE_FORMATS} image. ${fix}`);
    },
  });
}
