import { useQuery } from "@tanstack/preact-query";
import type { Client } from "anyrt/client";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { atFields } from "../data/errors.ts";
import { useSession } from "../data/session.ts";
import type { Reply } from "../data/types.ts";
import { type Onto, useFormEdit } from "../data/use-form-edit.ts";
import { EditForm } from "../ui/edit-form.tsx";
import { NumberField, SelectField, TextField } from "../ui/fields.tsx";
import { Show } from "../ui/notice.tsx";

type Setting = Reply<Client["modelSetting"]>;
type Provider = Parameters<Client["setModel"]>[1]["provider"];
type Values = Pick<Setting, "provider" | "model" | "baseUrl" | "contextWindow">;

const OWN_SERVER = "openai-compatible";

const PROVIDERS: [Provider, string][] = [
  ["anthropic", "Anthropic"],
  ["openai", "OpenAI"],
  ["google", "Google"],
  [OWN_SERVER, "A local or OpenAI-compatible server"],
];

interface Props {
  tier: string;
  /** The one that the tier has now, which need not be in anyrt.yaml. */
  inUse?: { provider: string; model: string };
  onDone?(): void;
  close?(): void;
}

export function ModelForm(props: Props): VNode {
  const { client } = useSession();
  const loaded = useQuery({
    queryKey: ["model setting", props.tier],
    queryFn: () => client.modelSetting(props.tier),
  });
  return <Show loaded={loaded}>{(setting) => <Fields {...props} setting={setting} />}</Show>;
}

function valuesOf(setting: Setting, inUse: Props["inUse"]): Values {
  const { provider = "anthropic", model } = setting.provider ? setting : (inUse ?? {});
  return { provider, model, baseUrl: setting.baseUrl, contextWindow: setting.contextWindow };
}

/** What happens to the key if none is typed. */
function keyFate(setting: Setting, { provider, baseUrl }: Values): string {
  const isSameAddress = baseUrl ? URL.parse(baseUrl)?.origin === setting.keyOrigin : !setting.baseUrl;
  const otherwise = `Leave it empty if ${provider === OWN_SERVER ? "none is needed, or " : ""}the server's environment has one.`;
  if (!setting.keyOrigin) return otherwise;
  if (provider === setting.provider && isSameAddress) return "Leave it empty to keep the one that is set.";
  return `The key that is set does not move to another server. ${otherwise}`;
}

function Fields({ tier, inUse, setting, onDone, close }: Props & { setting: Setting }): VNode {
  const { client, tell } = useSession();
  const stored = valuesOf(setting, inUse);
  const edit = useFormEdit(`model ${tier}`, stored);
  const [apiKey, setApiKey] = useState("");
  const { value, at } = edit;
  const isOwnServer = value.provider === OWN_SERVER;
  const needsName = isOwnServer || tier === "embedding";

  async function save(onto: Onto<Values>): Promise<void> {
    const {
      provider,
      model,
      baseUrl,
      contextWindow = null,
    } = onto(valuesOf(await client.modelSetting(tier), inUse));
    const texts = {
      model: model?.trim() || undefined,
      baseUrl: baseUrl?.trim(),
      apiKey: apiKey.trim() || undefined,
    };
    await client
      .setModel(tier, { provider: provider as Provider, contextWindow, ...texts })
      .catch(atFields({ missing_key: "apiKey", key_refused: "apiKey" }));
    tell("The model is saved in anyrt.yaml.");
  }

  const address = (
    <TextField
      label="Address"
      type="url"
      required={isOwnServer}
      placeholder={isOwnServer ? "http://localhost:11434/v1" : "The provider's own"}
      {...at("baseUrl")}
    />
  );
  const size = (
    <NumberField
      label="Context window"
      hint="In tokens, as the server is set up. Empty: what the server tells, or the provider's usual one."
      {...at("contextWindow")}
    />
  );
  return (
    <EditForm edit={edit} submit="Save the model" onSave={save} onSaved={onDone} close={close}>
      <SelectField
        label="Provider"
        options={PROVIDERS}
        value={value.provider}
        onChange={(provider) => edit.set(provider === stored.provider ? stored : { provider })}
      />
      {isOwnServer && address}
      <TextField
        name="apiKey"
        label="API key"
        type="password"
        hint={`It is stored encrypted, and goes only to this server. ${keyFate(setting, value)}`}
        value={apiKey}
        onChange={setApiKey}
      />
      <TextField
        label="Model"
        required={needsName}
        placeholder={needsName ? "Its name on that server" : "The provider's usual one"}
        {...at("model")}
      />
      {isOwnServer ? (
        size
      ) : (
        <details open={Boolean(stored.baseUrl ?? stored.contextWindow)}>
          <summary>More</summary>
          <div class="stack">
            {address}
            {size}
          </div>
        </details>
      )}
    </EditForm>
  );
}
