import { useQuery } from "@tanstack/preact-query";
import { Download, Paperclip } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { byteSize } from "../data/format.ts";
import { useSession } from "../data/session.ts";
import type { StoredFile } from "../data/types.ts";
import { Button, IconButton } from "./button.tsx";
import { isTable, TableTop } from "./table-top.tsx";

const PICTURE = /^image\/(png|jpeg|gif|webp|svg\+xml)$/;
const SVG = "image/svg+xml";
const MAX_PICTURE_BYTES = 20 * 2 ** 20;

export function download(content: Blob | string, name: string): void {
  const url = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href: url, download: name }).click();
  URL.revokeObjectURL(url);
}

function isPicture({ type, size }: StoredFile): boolean {
  return PICTURE.test(type) && size <= MAX_PICTURE_BYTES;
}

/** Fits into a line of text. It is a download, or a picture that opens in a tab of its own. */
export function FileView({ file }: { file: StoredFile }): VNode {
  const { client } = useSession();
  const button = (
    <Button icon={Paperclip} onClick={async () => download(await client.file(file), file.name)}>
      <span class="clip">{file.name}</span>
    </Button>
  );
  return isPicture(file) && file.type !== SVG ? <Picture file={file} otherwise={button} /> : button;
}

/** A file that a run has given: its download, and a view of it where there is one. */
export function FileCard({ file }: { file: StoredFile }): VNode {
  const { client } = useSession();
  const { name, size } = file;
  const save = async (): Promise<void> => download(await client.file(file), name);
  return (
    <figure class="file">
      <figcaption>
        <Paperclip aria-hidden />
        <bdi class="clip">{name}</bdi>
        <small>{byteSize(size)}</small>
        <IconButton icon={Download} label={`Download ${name}`} onClick={save} />
      </figcaption>
      {isPicture(file) && <Picture file={file} />}
      {isTable(file) && <TableTop file={file} />}
    </figure>
  );
}

export function FileCards({ files }: { files: StoredFile[] }): VNode | null {
  if (files.length === 0) return null;
  return (
    <div class="files">
      {files.map((file) => (
        <FileCard key={`${file.hash} ${file.name}`} file={file} />
      ))}
    </div>
  );
}

function dataUrlOf(content: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(content);
  });
}

/** An `img` cannot send the token, so the client gets the bytes. */
function Picture({ file, otherwise = null }: { file: StoredFile; otherwise?: VNode | null }): VNode | null {
  const { client } = useSession();
  const { data } = useQuery({
    queryKey: ["file", file.hash, file.type],
    // In a tab of its own, an SVG with a blob's address would be a page of this site. A data URL belongs to no site.
    queryFn: (): Promise<Blob | string> =>
      file.type === SVG ? client.file(file).then(dataUrlOf) : client.file(file),
    staleTime: "static",
  });
  const [blobUrl, setBlobUrl] = useState<string>();
  const [isDamaged, setDamaged] = useState(false);
  useEffect(() => {
    if (!(data instanceof Blob)) return undefined;
    const made = URL.createObjectURL(data);
    setBlobUrl(made);
    return () => URL.revokeObjectURL(made);
  }, [data]);

  const url = typeof data === "string" ? data : blobUrl;
  if (!url || isDamaged) return otherwise;
  const image = <img src={url} alt={file.name} onError={() => setDamaged(true)} />;
  if (!blobUrl) return <span class="picture">{image}</span>;
  return (
    <a class="picture" href={blobUrl} target="_blank" rel="noreferrer">
      {image}
    </a>
  );
}
