import { useQuery } from "@tanstack/preact-query";
import { KeyRound } from "lucide-preact";
import type { VNode } from "preact";
import type { Binding } from "../data/bindings.ts";
import { useSession } from "../data/session.ts";
import { DialogButton } from "../ui/button.tsx";
import { namedOptions, SelectField } from "../ui/fields.tsx";
import { SecretForm } from "./secret-form.tsx";

/** A choice and not a text field, so that nobody pastes the key itself where only its name belongs. */
export function SecretField(
  props: Binding<string | undefined> & { label: string; required?: boolean; url?: string },
): VNode {
  const { home } = useSession();
  const { data: secrets = [] } = useQuery({ queryKey: ["secrets"], queryFn: () => home.secrets.list() });
  const { url = "", ...field } = props;
  const names = [...new Set([...secrets.map(({ name }) => name), field.value])].filter(
    (name) => name !== undefined,
  );
  return (
    <div class="with-button">
      <SelectField {...field} options={namedOptions(field.required ? "Choose…" : "None", names)} />
      <DialogButton
        icon={KeyRound}
        label={`New ${field.label.toLowerCase()}`}
        title="Add a secret"
        content={(close) => (
          <SecretForm holder={home} host={hostOf(url)} onStored={field.onChange} close={close} />
        )}
      >
        New
      </DialogButton>
    </div>
  );
}

/** As a secret names it: with no port, it means HTTPS. */
function hostOf(url: string): string | undefined {
  const parsed = URL.parse(url);
  return parsed?.protocol === "http:" && !parsed.port ? `${parsed.host}:80` : parsed?.host;
}
