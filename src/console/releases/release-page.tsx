import { useQuery } from "@tanstack/preact-query";
import { MessageSquare, Rocket, RotateCcw, X } from "lucide-preact";
import type { VNode } from "preact";
import { useSession } from "../data/session.ts";
import { go, href, useParam, withParams } from "../shell/route.ts";
import { DialogButton } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { SelectField } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";
import { Page } from "../ui/layout.tsx";
import { Empty, Notice, Show, Status, Time } from "../ui/notice.tsx";
import { originOf, type Release } from "./release.ts";

/** `all` are those of one target, the newest first. */
export function ReleasePage({ all, number }: { all: Release[]; number: number }): VNode {
  const [from, setFrom] = useParam("from");
  const release = all.find((each) => each.number === number);
  if (!release) return <Empty title="No such release">Pick one under Releases.</Empty>;
  const { target, state, createdAt, isKept } = release;
  const others = all.filter((each) => each.isKept && each !== release);
  const facts = (
    <div class="facts">
      <Status of={state} />
      <span>{originOf(release)}</span>
      <Time at={createdAt} />
    </div>
  );
  return (
    <Page
      title={`Release ${number} of ${target}`}
      about={facts}
      actions={<Actions release={release} all={all} />}
      back={href("releases")}
    >
      {isKept ? (
        <>
          <div class="row inline">
            <SelectField
              label="Compared with"
              options={[
                ["", "The one that was live before"],
                ...others.map((each): [string, string] => [String(each.number), `Release ${each.number}`]),
              ]}
              value={from}
              onChange={setFrom}
            />
          </div>
          <Difference target={target} from={Number(from) || undefined} to={number} />
        </>
      ) : (
        <Notice>Its content is no longer kept, so it cannot be compared or made live.</Notice>
      )}
    </Page>
  );
}

function Difference({
  target,
  ...ends
}: {
  target: string;
  from?: number;
  current?: boolean;
  to: number;
}): VNode {
  const { home } = useSession();
  const loaded = useQuery({
    queryKey: ["release diff", target, ends],
    queryFn: () => home.releases.diff(target, ends),
    staleTime: "static",
  });
  return (
    <Show loaded={loaded}>
      {({ added, updated, removed, diff }) => (
        <>
          <dl class="pairs">
            {Object.entries({ Added: added, Changed: updated, Removed: removed }).map(
              ([label, names]) =>
                names.length > 0 && [
                  <dt key={label}>{label}</dt>,
                  <dd key={`${label} names`}>{names.join(", ")}</dd>,
                ],
            )}
          </dl>
          {diff ? <Code text={diff} language="diff" /> : <p class="muted">No line differs.</p>}
        </>
      )}
    </Show>
  );
}

function Actions({ release, all }: { release: Release; all: Release[] }): VNode | null {
  const { home, refresh } = useSession();
  const { target, number, state } = release;
  if (state === "staged")
    return (
      <>
        <a class="button" href={withParams(href("chats", "new"), { staged: target })}>
          <MessageSquare aria-hidden />
          Try in a chat
        </a>
        <DialogButton
          icon={X}
          title={`Discard release ${number}?`}
          content={(close) => (
            <Form
              submit="Discard"
              isDangerous
              onSubmit={() => home.releases.discard(target, { release: number }).then(close).then(refresh)}
              onCancel={close}
            >
              <p>It can then no longer be promoted. The chats that tried it have the live release again.</p>
            </Form>
          )}
        >
          Discard
        </DialogButton>
        <MakeLive release={release} />
      </>
    );
  if (state === "unused") return null;
  const earlier = state === "live" ? all.find((each) => each.state === "past") : release;
  return earlier?.isKept ? <MakeLive release={earlier} /> : null;
}

/** It names the release, so that what goes live is the one whose difference was shown. */
function MakeLive({ release }: { release: Release }): VNode {
  const { home, refresh, tell } = useSession();
  const { target, number } = release;
  const isStaged = release.state === "staged";
  const words = isStaged ? `Promote release ${number}` : `Roll back to release ${number}`;

  async function confirm(close: () => void): Promise<void> {
    const made = await (isStaged
      ? home.promote({ target, release: number })
      : home.rollback({ target, to: number }));
    close();
    tell(`${target} has the content of release ${number}, as release ${made.release}.`);
    refresh();
    go("releases");
  }

  return (
    <DialogButton
      look={isStaged ? "primary" : undefined}
      icon={isStaged ? Rocket : RotateCcw}
      title={`${words}?`}
      isWide
      content={(close) => (
        <Form submit={isStaged ? "Promote" : "Roll back"} onSubmit={() => confirm(close)} onCancel={close}>
          <p>
            Everyone gets it at once, as a new release. No data changes. Below is how it differs from what is
            live now. That includes edits by hand since the last deploy, which are replaced, and kept as a
            release.
          </p>
          <Difference target={target} current to={number} />
        </Form>
      )}
    >
      {words}
    </DialogButton>
  );
}
