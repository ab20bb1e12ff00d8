// An image is part of a cell's result. Any other file is a link, since a client may put all that a result holds
// into its model's context.

import { type CallToolResult, type McpServer, ResourceTemplate } from "@modelcontextprotocol/server";
import { AnyrtError } from "../../base/errors.ts";
import { isImage, type StoredFile, storedFileSchema } from "../../base/file-reference.ts";
import { MiB } from "../../base/limits.ts";
import type { Lender, LentKernel } from "../lender.ts";

/** A resource is one message, in base64. */
const MAX_RESOURCE_BYTES = 32 * MiB;

export function contentOf(
  lender: Lender,
  kernel: LentKernel,
  files: StoredFile[],
): Promise<CallToolResult["content"]> {
  const partOf = async (file: StoredFile): Promise<CallToolResult["content"][number]> => {
    const { hash, name, type: mimeType, size } = file;
    if (isImage(file)) return { type: "image", mimeType, data: await lender.base64Of(kernel, file) };
    const uri = `anyrt://files/${hash}/${size}/${encodeURIComponent(mimeType)}/${encodeURIComponent(name)}`;
    return { type: "resource_link", uri, name, mimeType, size, annotations: { audience: ["user"] } };
  };
  return Promise.all(files.map(partOf));
}

/** The address holds all of the reference, since a server over HTTP remembers nothing between requests. */
export function serveFiles(server: McpServer, lender: Lender, kernel: LentKernel): void {
  const template = new ResourceTemplate("anyrt://files/{hash}/{size}/{type}/{name}", { list: undefined });
  server.registerResource(
    "file",
    template,
    { description: "A file that a cell passed to show()." },
    async (uri, given) => {
      const [hash, size, type, name] = [given.hash, given.size, given.type, given.name].map((part) =>
        decodeURIComponent(String(part)),
      );
      const file = storedFileSchema.parse({ hash, name, type, size: Number(size) });
      if (file.size > MAX_RESOURCE_BYTES) {
        const fix = "Have a cell show it in slices, or get it from GET /files/HASH.";
        throw new AnyrtError(
          "too_large",
          `MCP passes files of up to ${MAX_RESOURCE_BYTES / MiB} MiB. ${fix}`,
        );
      }
      return { contents: [{ uri: uri.href, mimeType: type, blob: await lender.base64Of(kernel, file) }] };
    },
  );
}
