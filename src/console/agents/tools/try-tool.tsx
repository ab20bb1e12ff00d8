import { Square } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { browserZone } from "../../data/format.ts";
import { isUnderWay, statusOf } from "../../data/run-status.ts";
import { useSession } from "../../data/session.ts";
import type { ToolSummary } from "../../data/types.ts";
import { useDraft, useDraftOrState } from "../../data/use-draft.ts";
import { FIRST_WAIT_MS, type Outcome, useOutcome } from "../../data/use-outcome.ts";
import { OutcomeView } from "../../runs/outcome.tsx";
import { href } from "../../shell/route.ts";
import { IconButton } from "../../ui/button.tsx";
import { SelectField } from "../../ui/fields.tsx";
import { Form } from "../../ui/form.tsx";
import { Problem, Status } from "../../ui/notice.tsx";
import { draftFor, initialValues, SchemaFields } from "../../ui/schema-form.tsx";
import { ContextValues } from "../context-values.tsx";
import type { Definition } from "../definition.ts";

interface Props {
  definition: Definition;
  /** Those of one entry. */
  tools: ToolSummary[];
}

export function TryTool({ definition, tools }: Props): VNode {
  const first = tools[0] as ToolSummary;
  const [name, setName] = useDraft(`tried ${definition.name} ${first.entry}`, first.name);
  const tool = tools.find((each) => each.name === name) ?? first;
  return (
    <>
      {tools.length > 1 && (
        <SelectField
          label="Tool"
          hint={tool.description.split("\n", 1)[0]}
          options={tools.map((each) => [each.name, each.name])}
          value={tool.name}
          onChange={setName}
        />
      )}
      <Call key={tool.name} definition={definition} tool={tool} />
    </>
  );
}

/** What was typed stays after the call too, for the next try. */
function Call({ definition, tool }: { definition: Definition; tool: ToolSummary }): VNode {
  const { client, refresh } = useSession();
  const draft = draftFor(tool.inputSchema, `try ${definition.name} ${tool.name}`);
  const [input, setInput] = useDraftOrState(draft, initialValues(tool.inputSchema));
  const [context, setContext] = useDraft(`try context ${definition.name}`, {});
  const [runId, setRunId] = useState<string>();
  const { data: outcome, error } = useOutcome(runId);

  async function run(): Promise<void> {
    const json = {
      agent: definition.name,
      tool: tool.name,
      input,
      context,
      timezone: browserZone(),
      waitMs: FIRST_WAIT_MS,
    };
    setRunId((await client.request<Outcome>("POST", "/tool-calls", { json })).runId);
  }

  return (
    <>
      <Form
        draft={draft}
        submit="Run"
        onSubmit={run}
        beside={<small>This is a real call, with no model.</small>}
      >
        <SchemaFields schema={tool.inputSchema} values={input} onChange={setInput} />
        <ContextValues fields={definition.context ?? []} value={context} onChange={setContext} />
      </Form>
      <Problem error={error} />
      {outcome && (
        <section class="cell" aria-label="Result">
          <header>
            <Status of={statusOf(outcome)} />
            <span class="grow" />
            <a href={href("runs", outcome.runId)}>Trace</a>
            {isUnderWay(outcome) && (
              <IconButton
                icon={Square}
                label="Stop"
                onClick={() => client.cancel(outcome.runId).then(refresh)}
              />
            )}
          </header>
          <OutcomeView outcome={outcome} />
        </section>
      )}
    </>
  );
}
