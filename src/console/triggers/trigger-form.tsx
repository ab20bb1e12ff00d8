import { useQuery } from "@tanstack/preact-query";
import type { Client } from "anyrt/client";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { binderOf } from "../data/bindings.ts";
import { useSession } from "../data/session.ts";
import { go } from "../shell/route.ts";
import { JsonField, namedOptions, SelectField, TextField } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";
import { PairsField } from "../ui/pairs-field.tsx";

type NewTrigger = NonNullable<Parameters<Client["triggers"]["create"]>[0]>;
type Scheme = NonNullable<NewTrigger["signature"]>["scheme"];
type Timing = "cron" | "at" | "watch" | "webhook";

const TIMINGS: [Timing, string][] = [
  ["cron", "On a schedule"],
  ["at", "Once"],
  ["watch", "When an object changes"],
  ["webhook", "On a webhook"],
];

const SCHEMES: [Scheme | undefined, string][] = [
  [undefined, "Not checked"],
  ["standard", "Standard Webhooks"],
  ["github", "GitHub"],
  ["stripe", "Stripe"],
];

const ACTIONS: [boolean, string][] = [
  [true, "Send a prompt"],
  [false, "Run a program"],
];

export function TriggerForm({ close }: { close(): void }): VNode {
  const { client, workspace } = useSession();
  const [timing, setTiming] = useState<Timing>("cron");
  const [isPrompt, setPrompt] = useState(true);
  const [draft, setDraft] = useState<NewTrigger & { type?: string; scheme?: Scheme; secret?: string }>({
    timezone: new Intl.DateTimeFormat().resolvedOptions().timeZone,
  });
  const at = binderOf(draft, setDraft);
  const { data: known } = useQuery({
    queryKey: ["trigger choices"],
    queryFn: () =>
      Promise.all([client.agents.list(), client.programs.list(), client.spaces.types(workspace)]),
  });
  const [agents = [], programs = [], types = []] = known ?? [];

  async function create(): Promise<void> {
    const {
      name,
      cron,
      at,
      timezone,
      type,
      prompt,
      program,
      args,
      agent,
      context,
      scheme,
      secret = "",
    } = draft;
    const timings = {
      cron: { cron },
      at: { at },
      watch: { on: { type } },
      webhook: { on: "webhook" as const, signature: scheme && { scheme, secret: secret.trim() } },
    };
    const made = await client.triggers.create({
      name: name?.trim(),
      ...timings[timing],
      timezone,
      ...(isPrompt ? { prompt } : { program: program?.trim(), args }),
      ...(agent && { agent, context }),
    });
    go("triggers", made.name);
  }

  return (
    <Form submit="Create" onSubmit={create} onCancel={close}>
      <TextField label="Name" required isCode placeholder="morning-summary" {...at("name")} />
      <div class="fields">
        <SelectField label="When" options={TIMINGS} value={timing} onChange={setTiming} />
        <TextField label="Time zone" {...at("timezone")} />
      </div>
      {timing === "cron" && (
        <TextField
          label="Schedule"
          required
          isCode
          placeholder="0 9 * * MON-FRI"
          hint="Minute, hour, day, month and weekday."
          {...at("cron")}
        />
      )}
      {timing === "at" && <TextField label="Time" type="datetime-local" required {...at("at")} />}
      {timing === "watch" && (
        <TextField
          label="Type"
          isCode
          placeholder="Any"
          suggestions={types.map(({ xKey }) => xKey)}
          {...at("type")}
        />
      )}
      {timing === "webhook" && (
        <div class="fields">
          <SelectField label="Signature" options={SCHEMES} {...at("scheme")} />
          {draft.scheme && (
            <TextField label="Secret" required isCode hint="The name of the stored key." {...at("secret")} />
          )}
        </div>
      )}
      <div class="fields">
        <SelectField label="Action" options={ACTIONS} value={isPrompt} onChange={setPrompt} />
        <SelectField
          label="Agent"
          options={namedOptions(
            "The default agent",
            agents.map(({ name }) => name),
          )}
          {...at("agent")}
        />
      </div>
      {isPrompt ? (
        <TextField label="Prompt" required rows={3} placeholder="Sum up my new notes." {...at("prompt")} />
      ) : (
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
      {draft.agent && (
        <PairsField label="Context" placeholder="name: value, if the agent needs any" {...at("context")} />
      )}
    </Form>
  );
}
