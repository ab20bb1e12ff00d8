import type { VNode } from "preact";
import { useSession } from "../data/session.ts";
import { href } from "../shell/route.ts";

/** Only the owner has a release's page. */
export function ReleaseLink(props: { target: string; number: number; isStaged?: boolean }): VNode {
  const { target, number, isStaged } = props;
  const words = `${isStaged ? "Staged release" : "Release"} ${number} of ${target}`;
  return useSession().isOwner ? (
    <a href={href("releases", target, String(number))}>{words}</a>
  ) : (
    <span>{words}</span>
  );
}
