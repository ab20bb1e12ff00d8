// The kinds of tool that have only a field or two.

import { useQuery } from "@tanstack/preact-query";
import type { VNode } from "preact";
import { flag } from "../../data/bindings.ts";
import { useSession } from "../../data/session.ts";
import { CheckField, namedOptions, SelectField, TextField } from "../../ui/fields.tsx";
import { ArgumentsField } from "./arguments-field.tsx";
import type { FieldsProps } from "./parts.ts";

export function AgentFields({ agent, at }: FieldsProps): VNode {
  const { client } = useSession();
  const { data: agents } = useQuery({ queryKey: ["agents"], queryFn: () => client.agents.list() });
  const chosen = at<string | undefined>("agent", "name");
  const others = (agents ?? []).map(({ name }) => name).filter((name) => name !== agent.definition.name);
  const names = [...new Set([...others, chosen.value])].filter((name) => name !== undefined);
  return (
    <SelectField
      label="Agent"
      required
      hint={agents && names.length === 0 && "There is no other agent yet. Create one first."}
      options={namedOptions("Choose…", names)}
      {...chosen}
    />
  );
}

export function ClientFields({ at }: FieldsProps): VNode {
  return (
    <>
      <ArgumentsField {...at("input_schema")} />
      <CheckField label="It changes nothing" {...flag(at("read_only"))} />
    </>
  );
}

export function HostFields({ at }: FieldsProps): VNode {
  return (
    <TextField
      label="Its name in the host"
      isCode
      placeholder="The same as the name"
      {...at("host", "tool_name")}
    />
  );
}
