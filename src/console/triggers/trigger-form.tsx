import { useQuery } from "@tanstack/preact-query";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { atFields } from "../data/errors.ts";
import { useSession } from "../data/session.ts";
import { type FormEdit, type Onto, useFormEdit } from "../data/use-form-edit.ts";
import { go } from "../shell/route.ts";
import { EditForm } from "../ui/edit-form.tsx";
import { JsonField, namedOptions, SelectField, TextField } from "../ui/fields.tsx";
import { PairsField } from "../ui/pairs-field.tsx";
import { blankValues, type OpenTrigger, requestOf, type TriggerValues, valuesOf } from "./trigger-values.ts";
import { CatchUpField, WhenFields } from "./when-fields.tsx";

const ACTIONS: [TriggerValues["action"], string][] = [
  ["remind", "Remind me"],
  ["prompt", "Send a prompt"],
  ["program", "Run a program"],
];

/** By the code of a refusal. */
const FIELDS = {
  trigger_exists: "name",
  chat_bound: "chat",
  program_not_found: "program",
  unknown_agent: "agent",
  missing_context: "context",
  unknown_type: "on.type",
  unknown_property: "on.filter",
  invalid_filter: "on.filter",
};

export function TriggerForm({ old, close }: { old?: OpenTrigger; close(): void }): VNode {
  const { client } = useSession();
  const [blank] = useState(blankValues);
  const edit = useFormEdit(`trigger ${old?.name ?? ""}`, old ? valuesOf(old) : blank);
  const { value, at } = edit;

  async function store(onto: Onto<TriggerValues>): Promise<{ name: string }> {
    if (!old) {
      const { name, action, agent, context } = value;
      const binding = action !== "remind" && agent && { agent, context };
      return client.triggers.create({ name: name?.trim(), ...requestOf(value), ...binding });
    }
    const now = await client.triggers.get(old.name);
    const values = onto(valuesOf(now));
    const { agent = null, context } = values;
    const binding = (values.agent !== now.agent || context) && {
      agent,
      context: agent ? context : undefined,
    };
    return client.triggers.update(old.name, { ...requestOf(values, now), ...binding });
  }

  const refused = atFields({ ...FIELDS, invalid_schedule: value.when === "once" ? "at" : "cron" });
  return (
    <EditForm
      edit={edit}
      submit={old ? "Save" : "Create"}
      onSave={(onto) => store(onto).catch(refused)}
      onSaved={({ name }) => go("triggers", name)}
      close={close}
    >
      {!old && <TextField label="Name" required isCode placeholder="morning-summary" {...at("name")} />}
      <WhenFields value={value} at={at} />
      <ActionFields value={value} at={at} oldAgent={old?.agent} />
      <details>
        <summary>More</summary>
        <div class="stack">
          <TextField
            label="Chat"
            required={old !== undefined}
            placeholder={value.action === "prompt" ? "Named after the trigger" : "triggers"}
            hint="Where its prompt or its reminder goes, and where it says that it failed."
            {...at("chat")}
          />
          <CatchUpField value={value} at={at} />
        </div>
      </details>
    </EditForm>
  );
}

function ActionFields(props: Pick<FormEdit<TriggerValues>, "value" | "at"> & { oldAgent?: string }): VNode {
  const { value, at, oldAgent } = props;
  const { client } = useSession();
  const { data: agents = [] } = useQuery({ queryKey: ["agents"], queryFn: () => client.agents.list() });
  const { data: programs = [] } = useQuery({
    queryKey: ["program choices"],
    queryFn: () => client.programs.list(),
    enabled: value.action === "program",
  });
  const names = new Set([...agents.map(({ name }) => name), ...(value.agent ? [value.agent] : [])]);
  const hasAgent = value.action !== "remind" || oldAgent !== undefined;
  return (
    <>
      <div class="fields">
        <SelectField label="Action" options={ACTIONS} {...at("action")} />
        {hasAgent && (
          <SelectField
            label="Agent"
            options={namedOptions("The default agent", [...names])}
            {...at("agent")}
          />
        )}
      </div>
      {value.action === "remind" && (
        <TextField
          label="Reminder"
          required
          rows={3}
          placeholder="Water the plants."
          hint="It comes to your Inbox as it is written, with no model."
          {...at("reminder")}
        />
      )}
      {value.action === "prompt" && (
        <TextField label="Prompt" required rows={3} placeholder="Sum up my new notes." {...at("prompt")} />
      )}
      {value.action === "program" && (
        <>
          <TextField
            label="Program"
            required
            isCode
            hint="Its main is called."
            suggestions={programs.map(({ spec }) => spec)}
            {...at("program")}
          />
          <JsonField label="Arguments" rows={2} placeholder="A JSON object" {...at("args")} />
        </>
      )}
      {hasAgent && value.agent && (
        <PairsField
          label="Context"
          placeholder="name: value, if the agent needs any"
          hint={
            value.agent === oldAgent &&
            "Its values are not shown. Leave this empty to keep them, or give them all."
          }
          {...at("context")}
        />
      )}
    </>
  );
}
