import { Square } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { browserZone } from "../../data/format.ts";
import { isUnderWay } from "../../data/run-status.ts";
import { useSession } from "../../data/session.ts";
import type { ToolSummary } from "../../data/types.ts";
import { FIRST_WAIT_MS, type Outcome, useOutcome } from "../../data/use-outcome.ts";
import { OutcomeView } from "../../runs/outcome.tsx";
import { href } from "../../shell/route.ts";
import { IconButton } from "../../ui/button.tsx";
import { SelectField } from "../../ui/fields.tsx";
import { Form } from "../../ui/form.tsx";
import { Problem, Status } from "../../ui/notice.tsx";
import { initialValues, SchemaFields } from "../../ui/schema-form.tsx";
import { ContextValues } from "../context-values.tsx";
import type { Definition } from "../definition.ts";

export function TryTool({ definition, tools }: { definition: Definition; tools: ToolSummary[] }): VNode {
  const { client, refresh } = useSession();
  const [tool, setTool] = useState(tools[0] as ToolSummary);
  const [input, setInput] = useState(() => initialValues(tool.inputSchema));
  const [context, setContext] = useState({});
  const [runId, setRunId] = useState<string>();
  const { data: outcome, error } = useOutcome(runId);

  function choose(chosen: ToolSummary): void {
    setTool(chosen);
    setInput(initialValues(chosen.inputSchema));
    setRunId(undefined);
  }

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
      <Form submit="Run" onSubmit={run} beside={<small>This is a real call, with no model.</small>}>
        {tools.length > 1 && (
          <SelectField
            label="Tool"
            hint={tool.description.split("\n", 1)[0]}
            options={tools.map((each) => [each, each.name])}
            value={tool}
            onChange={choose}
          />
        )}
        <SchemaFields key={tool.name} schema={tool.inputSchema} values={input} onChange={setInput} />
        <ContextValues fields={definition.context ?? []} value={context} onChange={setContext} />
      </Form>
      <Problem error={error} />
      {outcome && (
        <section class="cell" aria-label="Result">
          <header>
            <Status of={outcome.status} />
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
