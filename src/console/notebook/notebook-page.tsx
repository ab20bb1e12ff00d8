import { Eraser } from "lucide-preact";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { isAway } from "../data/errors.ts";
import { browserZone } from "../data/format.ts";
import { randomKey } from "../data/random-key.ts";
import { useSession } from "../data/session.ts";
import { useDraft } from "../data/use-draft.ts";
import { FIRST_WAIT_MS, type Outcome } from "../data/use-outcome.ts";
import { DialogButton } from "../ui/button.tsx";
import { Form } from "../ui/form.tsx";
import { Page } from "../ui/layout.tsx";
import { type Entry, NotebookCell } from "./notebook-cell.tsx";

interface Notebook {
  /** Names its kernel. */
  key: string;
  entries: Entry[];
}

function emptyEntry(): Entry {
  return { id: randomKey(), code: "" };
}

function blank(): Notebook {
  return { key: `console-${randomKey()}`, entries: [emptyEntry()] };
}

export function NotebookPage(): VNode {
  const { client } = useSession();
  const [{ key, entries }, store] = useDraft("notebook", useMemo(blank, []));

  /** The last cell is always one that has not run. */
  function edit(change: (old: Entry[]) => Entry[]): void {
    store((notebook) => {
      const next = change(notebook.entries);
      const needsMore = next.length === 0 || next.at(-1)?.ran;
      return { ...notebook, entries: needsMore ? [...next, emptyEntry()] : next };
    });
  }

  function change(id: string, changes: Partial<Entry>): void {
    edit((old) => old.map((entry) => (entry.id === id ? { ...entry, ...changes } : entry)));
  }

  async function run({ id, code, attempt = randomKey() }: Entry): Promise<void> {
    change(id, { attempt });
    const json = { code, scratch: key, timezone: browserZone(), waitMs: FIRST_WAIT_MS };
    const headers = { "Idempotency-Key": attempt };
    const { runId } = await client
      .request<Outcome>("POST", "/cells", { json, headers })
      .catch((error: unknown) => {
        if (!isAway(error)) change(id, { attempt: undefined });
        throw error;
      });
    change(id, { ran: { runId, code }, attempt: undefined });
  }

  async function startOver(): Promise<void> {
    await client.request("DELETE", `/scratch/${key}`);
    store(blank());
  }

  const clear = (
    <DialogButton
      icon={Eraser}
      title="Start over?"
      content={(close) => (
        <Form submit="Start over" isDangerous onSubmit={() => startOver().then(close)} onCancel={close}>
          <p>
            The cells and the kernel's variables go. What the cells have written stays, and so do their
            traces.
          </p>
        </Form>
      )}
    >
      Start over
    </DialogButton>
  );
  return (
    <Page
      title="Notebook"
      about="TypeScript in a kernel that keeps its variables. Shift+Enter runs a cell."
      actions={clear}
      isNarrow
    >
      {entries.map((entry, index) => (
        <NotebookCell
          key={entry.id}
          number={index + 1}
          entry={entry}
          isLast={index === entries.length - 1}
          onChange={(code) => change(entry.id, { code, attempt: undefined })}
          onRun={() => run(entry)}
          onRemove={() => edit((old) => old.filter(({ id }) => id !== entry.id))}
        />
      ))}
    </Page>
  );
}
