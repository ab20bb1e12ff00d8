import { useQuery } from "@tanstack/preact-query";
import { Paperclip } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useSession } from "../data/session.ts";
import type { StoredFile } from "../data/types.ts";
import { Button } from "./button.tsx";

/** Not SVG: opened in a tab of its own, it would be a page of this site. */
const PICTURE = /^image\/(png|jpeg|gif|webp)$/;

export function download(content: Blob | string, name: string): void {
  const url = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href: url, download: name }).click();
  URL.revokeObjectURL(url);
}

export function FileView({ file }: { file: StoredFile }): VNode {
  return PICTURE.test(file.type) ? <Picture file={file} /> : <FileButton file={file} />;
}

function FileButton({ file }: { file: StoredFile }): VNode {
  const { client } = useSession();
  return (
    <Button icon={Paperclip} onClick={async () => download(await client.file(file), file.name)}>
      <span class="clip">{file.name}</span>
    </Button>
  );
}

/** An `img` cannot send the token, so the client gets the bytes. */
function Picture({ file }: { file: StoredFile }): VNode {
  const { client } = useSession();
  const { data } = useQuery({
    queryKey: ["file", file.hash, file.type],
    queryFn: () => client.file(file),
    staleTime: "static",
  });
  const [url, setUrl] = useState<string>();
  useEffect(() => {
    if (!data) return undefined;
    const made = URL.createObjectURL(data);
    setUrl(made);
    return () => URL.revokeObjectURL(made);
  }, [data]);

  if (!url) return <FileButton file={file} />;
  return (
    <a class="picture" href={url} target="_blank" rel="noreferrer">
      <img src={url} alt={file.name} />
    </a>
  );
}
