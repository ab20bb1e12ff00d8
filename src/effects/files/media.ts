// What a model can look at. The content decides, because providers refuse a file whose stated type is wrong.

import { imageDimensionsFromData } from "image-dimensions";
import { MAX_MEDIA_BYTES } from "../../base/file-reference.ts";

export const IMAGE_FORMATS = "PNG, JPEG, GIF or WebP";
export const PDF = "application/pdf";

const HEAD_BYTES = 4096;

export function imageTypeOf(content: Uint8Array): string | undefined {
  // Only a JPEG, which starts with 0xff, may have its size far from its start.
  const head = content.subarray(0, content[0] === 0xff ? MAX_MEDIA_BYTES : HEAD_BYTES);
  const type = imageDimensionsFromData(head)?.type ?? "";
  return ["png", "jpeg", "gif", "webp"].includes(type) ? `image/${type}` : undefined;
}

export function mediaTypeOf(content: Buffer): string | undefined {
  return content.toString("latin1", 0, 5) === "%PDF-" ? PDF : imageTypeOf(content);
}
