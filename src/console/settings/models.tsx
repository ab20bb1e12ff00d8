import { useQuery } from "@tanstack/preact-query";
import type { VNode } from "preact";
import { useSession } from "../data/session.ts";
import { DialogButton } from "../ui/button.tsx";
import { DeleteButton } from "../ui/delete-button.tsx";
import { Table } from "../ui/layout.tsx";
import { Show } from "../ui/notice.tsx";
import { ModelForm } from "./model-form.tsx";

const TIERS = {
  codegen: "Chats, and the code in them",
  classify: "Small, cheap judgements",
  vision: "Images and PDFs",
  embedding: "Search by meaning",
};

const SOURCES: Record<string, string> = {
  "config@v1": "Picked by a cell, in this working space",
  application: "Given by the application",
  environment: "Chosen by a key in the environment",
  secrets: "Chosen by a stored key",
};

export function Models(): VNode {
  const { client } = useSession();
  const models = useQuery({ queryKey: ["models"], queryFn: () => client.models() });
  return (
    <Show loaded={models}>
      {(all) => (
        <Table columns={["Tier", "Model", ""]}>
          {Object.entries(TIERS).map(([tier, use]) => (
            <Row key={tier} tier={tier} use={use} inUse={all.find((model) => model.tier === tier)} />
          ))}
        </Table>
      )}
    </Show>
  );
}

interface RowProps {
  tier: string;
  use: string;
  inUse?: { provider: string; model: string; source: string };
}

function Row({ tier, use, inUse }: RowProps): VNode {
  const { client, isOwner, refresh } = useSession();
  const { data: setting } = useQuery({
    queryKey: ["model setting", tier],
    queryFn: () => client.modelSetting(tier),
    enabled: isOwner,
  });
  const source =
    inUse && (SOURCES[inUse.source] ?? (setting?.isOwn === false ? "As codegen" : "From anyrt.yaml"));
  return (
    <tr>
      <td class="main half">
        <strong>{tier}</strong>
        <small>{use}</small>
      </td>
      <td class="main half">
        {inUse ? <code>{`${inUse.provider}/${inUse.model}`}</code> : "Not set"}
        {source && <small>{source}</small>}
      </td>
      <td class="buttons">
        {(setting?.isOwn || (isOwner && inUse?.source === "config@v1")) && (
          <DeleteButton
            name={`the model for ${tier}`}
            onDelete={() => client.removeModel(tier).then(refresh)}
          >
            {`${tier === "classify" || tier === "vision" ? "The model for codegen takes its place." : "What needs it stops working, until there is another."} Its key stays under Secrets.`}
          </DeleteButton>
        )}
        {isOwner && (
          <DialogButton
            title={`The model for ${tier}`}
            label={`Change ${tier}`}
            content={(close) => <ModelForm tier={tier} inUse={inUse} close={close} />}
          >
            Change
          </DialogButton>
        )}
      </td>
    </tr>
  );
}
