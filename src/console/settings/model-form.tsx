import type { Client } from "anyrt/client";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useSession } from "../data/session.ts";
import { NumberField, SelectField, TextField } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";

type NewModel = Parameters<Client["setModel"]>[1];

const PROVIDERS: [NewModel["provider"], string][] = [
  ["anthropic", "Anthropic"],
  ["openai", "OpenAI"],
  ["google", "Google"],
  ["openai-compatible", "A local or OpenAI-compatible server"],
];

interface Props {
  tier: string;
  /** The one that the tier has now. */
  old?: { provider: string; model: string };
  onDone(): void;
}

export function ModelForm({ tier, old, onDone }: Props): VNode {
  const { client, tell } = useSession();
  const [model, setModel] = useState<NewModel>({
    provider: (old?.provider ?? "anthropic") as NewModel["provider"],
    model: old?.model,
  });
  const isOwnServer = model.provider === "openai-compatible";
  const needsName = isOwnServer || tier === "embedding";
  const ifEmpty =
    old?.provider === model.provider
      ? "Leave it empty to keep the one that is set."
      : `Leave it empty if ${isOwnServer ? "none is needed" : "the server's environment has one"}.`;
  const text = (
    key: "model" | "baseUrl" | "apiKey",
  ): { name: string; value: string | undefined; onChange(value: string): void } => ({
    name: key,
    value: model[key],
    onChange: (value) => setModel({ ...model, [key]: value.trim() || undefined }),
  });

  async function save(): Promise<void> {
    await client.setModel(tier, model);
    tell("The model is saved in anyrt.yaml.");
    onDone();
  }

  return (
    <Form submit="Save the model" onSubmit={save}>
      <SelectField
        label="Provider"
        options={PROVIDERS}
        value={model.provider}
        onChange={(provider) => setModel({ provider })}
      />
      {isOwnServer && (
        <TextField
          label="Address"
          type="url"
          required
          placeholder="http://localhost:11434/v1"
          {...text("baseUrl")}
        />
      )}
      <TextField
        label="API key"
        type="password"
        hint={`It is stored encrypted, and goes only to this provider. ${ifEmpty}`}
        {...text("apiKey")}
      />
      <TextField
        label="Model"
        required={needsName}
        placeholder={needsName ? "Its name on that server" : "The provider's usual one"}
        {...text("model")}
      />
      {isOwnServer && (
        <NumberField
          name="contextWindow"
          label="Context window"
          placeholder="32768"
          hint="In tokens, as the server is set up."
          value={model.contextWindow}
          onChange={(contextWindow) => setModel({ ...model, contextWindow })}
        />
      )}
    </Form>
  );
}
