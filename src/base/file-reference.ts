import { z } from "zod";

/** The SHA-256 of the content, in hex. */
export const fileHash = z.string().regex(/^[0-9a-f]{64}$/);

export const storedFileSchema = z.object({
  hash: fileHash,
  name: z.string(),
  /** The media type. */
  type: z.string(),
  size: z.int().nonnegative(),
});

/** A stored file, as a result has it. */
export interface StoredFile {
  hash: string;
  name: string;
  type: string;
  size: number;
}

/** Of all the files in one request to a model. As base64 they stay below Anthropic's 32 MB. */
export const MAX_MEDIA_BYTES = 20 * 2 ** 20;

/** Whether a model can look at a file that `show` has checked. */
export function isImage({ type, size }: StoredFile): boolean {
  return /^image\/(png|jpeg|gif|webp)$/.test(type) && size <= MAX_MEDIA_BYTES;
}

/** Names a stored file. It crosses the boundary in place of the content. */
export class FileReference implements StoredFile {
  readonly hash: string;
  readonly name: string;
  readonly type: string;
  readonly size: number;

  constructor(reference: unknown) {
    ({
      hash: this.hash,
      name: this.name,
      type: this.type,
      size: this.size,
    } = storedFileSchema.parse(reference));
  }
}

export const fileSchema = z.instanceof(FileReference, {
  error: 'expected a File, as in new File([content], "name.txt") or await response.file()',
});
