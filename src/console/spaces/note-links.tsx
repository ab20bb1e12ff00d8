import { useQuery } from "@tanstack/preact-query";
import type { VNode } from "preact";
import { useSession } from "../data/session.ts";
import type { SpaceObject } from "../data/types.ts";
import { href } from "../shell/route.ts";
import { FileView } from "../ui/file.tsx";
import type { Links } from "../ui/markdown.tsx";
import { titleOf } from "./objects.ts";

const PICTURE = /\.(png|jpe?g|gif|webp)$/i;
const NOTE_ENDING = /\.(md|markdown)$/i;

/** `targets` are as the server has resolved them, so that a link leads where its backlink comes from. */
export function linksOf(space: string, note: SpaceObject, targets: { target: string; id: string }[]): Links {
  const ids = new Map(targets.map(({ target, id }) => [target, id]));
  return {
    addressOf(target) {
      const id = ids.get(target.replace(NOTE_ENDING, ""));
      return id && href("spaces", space, "object", id);
    },
    pictureOf(target) {
      if (!PICTURE.test(target)) return undefined;
      const own = note.files?.find(({ name }) => name === target.slice(target.lastIndexOf("/") + 1));
      const id = ids.get(target);
      if (own) return <FileView file={own} />;
      return id ? <Attachment space={space} id={id} /> : undefined;
    },
  };
}

/** An import makes an object of each file that is no note. */
function Attachment({ space, id }: { space: string; id: string }): VNode | null {
  const { client } = useSession();
  const { data } = useQuery({
    queryKey: ["attachment", space, id],
    queryFn: () => client.spaces.get(space, id),
  });
  if (!data) return null;
  const [file] = data.files ?? [];
  return file ? <FileView file={file} /> : <a href={href("spaces", space, "object", id)}>{titleOf(data)}</a>;
}
