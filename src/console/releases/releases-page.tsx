import { useQuery } from "@tanstack/preact-query";
import { History } from "lucide-preact";
import type { VNode } from "preact";
import { useSession } from "../data/session.ts";
import { href } from "../shell/route.ts";
import { Heading, Page, type SectionProps, Table } from "../ui/layout.tsx";
import { Empty, Show, Status, Time } from "../ui/notice.tsx";
import { originOf, type Release } from "./release.ts";
import { ReleasePage } from "./release-page.tsx";

/** Of each target. */
const FIRST_RELEASES = 10;
const MAX_LISTED = 1000;

export function ReleasesPage({ path: [target, number] }: SectionProps): VNode {
  const { home } = useSession();
  const limit = target ? MAX_LISTED : FIRST_RELEASES;
  const loaded = useQuery({
    queryKey: ["releases", target],
    queryFn: () => home.releases.list({ target, limit }),
  });
  if (target && number)
    return (
      <Show loaded={loaded}>{(all) => <ReleasePage key={number} all={all} number={Number(number)} />}</Show>
    );
  return (
    <Page
      title="Releases"
      about="Each deploy of programs, skills and agents. Open one to compare it, or to make it live."
      back={target && href("releases")}
    >
      <Show loaded={loaded}>
        {(all) =>
          all.length === 0 ? (
            <Empty icon={History} title="No releases yet">
              <code>anyrt deploy</code> makes one of a folder. With <code>--stage</code> you can try it in a
              chat before anyone else gets it.
            </Empty>
          ) : (
            [...Map.groupBy(all, (release) => release.target)].map(([name, releases]) => [
              <Heading key={name} title={name}>
                {!target && releases.at(-1)?.number !== 1 && (
                  <a href={href("releases", name)}>All releases of {name}</a>
                )}
              </Heading>,
              <Rows key={`${name} rows`} releases={releases} />,
            ])
          )
        }
      </Show>
    </Page>
  );
}

function Rows({ releases }: { releases: Release[] }): VNode {
  return (
    <Table columns={["Release", "State", "By", "Made"]}>
      {releases.map((release) => {
        const { target, number, state, createdAt, added, updated, removed } = release;
        const names = [...added.map((name) => `+${name}`), ...updated, ...removed.map((name) => `−${name}`)];
        return (
          <tr key={number}>
            <td class="main clip">
              <a href={href("releases", target, String(number))}>Release {number}</a>
              <small class="clip">{names.join(", ")}</small>
            </td>
            <td>
              <Status of={state} />
            </td>
            <td>{originOf(release)}</td>
            <td>
              <Time at={createdAt} />
            </td>
          </tr>
        );
      })}
    </Table>
  );
}
