import { createPatch, OMIT_HEADERS } from "diff";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { useSession } from "../data/session.ts";
import { useStored } from "../data/use-stored.ts";
import { Button } from "./button.tsx";
import { Code } from "./code.tsx";
import { CodeEditor } from "./code-editor.tsx";
import { Form } from "./form.tsx";
import { Notice } from "./notice.tsx";

const DIFF_MS = 200;

interface Props {
  /** What has been typed is kept under this, until it is saved. */
  of: string;
  language: string;
  /** As it is stored. */
  source: string;
  /** It is only called for a change to `source`. If the server has a newer one, it must throw and load that. */
  onSave(source: string): Promise<void>;
}

export function SourceForm({ of, language, source, onSave }: Props): VNode {
  const { workspace } = useSession();
  const [draft, setDraft] = useStored<{ base: string; text: string } | null>(
    `anyrt.source ${workspace} ${of}`,
    null,
  );
  const text = draft?.text ?? source;
  const isChanged = text !== source;
  const base = isChanged && draft ? draft.base : source;
  const isStale = base !== source;

  async function replace(): Promise<void> {
    await onSave(text);
    setDraft(null);
  }

  async function save(): Promise<void> {
    if (isStale) throw new Error("Nothing was saved, since that would undo the change shown above.");
    await replace();
  }

  const beside = isChanged && (
    <>
      {isStale && <Button onClick={replace}>Replace that change</Button>}
      <Button onClick={() => setDraft(null)}>Discard changes</Button>
    </>
  );
  return (
    <Form submit="Save" onSubmit={save} beside={beside}>
      <div class="cell">
        <CodeEditor
          label="Source"
          language={language}
          value={text}
          onChange={(typed) => setDraft({ base, text: typed })}
        />
      </div>
      {isStale && <ChangeElsewhere base={base} source={source} />}
    </Form>
  );
}

function ChangeElsewhere({ base, source }: { base: string; source: string }): VNode {
  const options = { timeout: DIFF_MS, headerOptions: OMIT_HEADERS };
  const patch = useMemo(() => createPatch("", base, source, "", "", options), [base, source]);
  return (
    <>
      <Notice tone="wait">
        It has been changed elsewhere since you began. Copy what you want of that change into your text, and
        then replace it.
      </Notice>
      <Code text={patch ?? source} language="diff" />
    </>
  );
}
