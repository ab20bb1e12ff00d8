import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { browserZone } from "../data/format.ts";
import { useSession } from "../data/session.ts";
import { type Outcome, useOutcome } from "../data/use-outcome.ts";
import { OutcomeView } from "../runs/outcome.tsx";
import { go } from "../shell/route.ts";
import { Form } from "../ui/form.tsx";

export function Propose({ space, id, close }: { space: string; id: string; close(): void }): VNode {
  const { client, refresh } = useSession();
  const [runId, setRunId] = useState<string>();
  const { data: outcome } = useOutcome(runId);
  useEffect(() => {
    if (outcome?.status !== "ok") return;
    refresh();
    go("spaces", space, "object", (outcome.value as { id: string }).id);
  }, [outcome?.status]);

  async function start(): Promise<void> {
    const json = {
      spec: "agent:ui@v1",
      args: { method: "enrichPropose", space, id },
      timezone: browserZone(),
      waitMs: 0,
    };
    setRunId((await client.request<Outcome>("POST", "/run", { json })).runId);
  }

  if (outcome?.status === "running" || outcome?.status === "ok")
    return (
      <p class="pulse" role="status">
        The model is reading. You can close this: the proposal will be in the inbox.
      </p>
    );
  return (
    <>
      <Form submit="Propose" onSubmit={start} onCancel={close}>
        <p>
          A model reads this text as a transcript, and drafts facts for your notes. You review them before any
          is added.
        </p>
      </Form>
      {outcome && <OutcomeView outcome={outcome} />}
    </>
  );
}
