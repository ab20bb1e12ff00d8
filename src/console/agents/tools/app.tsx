import { type UseQueryResult, useQuery } from "@tanstack/preact-query";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Binding } from "../../data/bindings.ts";
import { hasWords } from "../../data/format.ts";
import { useSession } from "../../data/session.ts";
import type { AppSummary } from "../../data/types.ts";
import { type Onto, useFormEdit } from "../../data/use-form-edit.ts";
import { isShipped } from "../../programs/catalog.ts";
import { DialogButton } from "../../ui/button.tsx";
import { EditForm } from "../../ui/edit-form.tsx";
import { ListField, SearchBox } from "../../ui/fields.tsx";
import { Show } from "../../ui/notice.tsx";
import { type Schema, SchemaFields, type Values } from "../../ui/schema-form.tsx";
import { changing, type OpenAgent, type ToolEntry } from "../definition.ts";
import { type FieldsProps, freeName, type PickerProps } from "./parts.ts";

const MAX_SHOWN_APPS = 200;

const PARTS = {
  setup: {
    title: "Configure Setup",
    about: "The model never sees these. They are in the definition, so keep a key in a secret.",
  },
  default_inputs: {
    title: "Configure Default Inputs",
    about: "These apply where the model gives no value of its own.",
  },
};

/** The user's own come first. */
function rankOf({ program }: AppSummary): number {
  return Number(isShipped(program.replace(/:.*/, "")));
}

export function AppPicker({ agent, onPick }: PickerProps): VNode {
  const { client } = useSession();
  const apps = useQuery({ queryKey: ["apps"], queryFn: () => client.agents.apps(), staleTime: "static" });
  const [search, setSearch] = useState("");

  function pick({ program, method }: AppSummary): void {
    const wanted = method === "main" ? program.replace(/^.*:|@.*$/g, "") : method;
    onPick({ name: freeName(wanted, agent.definition.tools ?? []), type: "app", app: { program, method } });
  }

  function listOf(all: AppSummary[]): VNode {
    const found = all
      .filter(({ program, method, summary }) => hasWords(`${program}.${method} ${summary}`, search))
      .toSorted((a, b) => rankOf(a) - rankOf(b));
    if (found.length === 0)
      return (
        <p class="muted">No app matches. An app is a method of a program that is deployed to an overlay.</p>
      );
    return (
      <div class="picks">
        {found.slice(0, MAX_SHOWN_APPS).map((app, index) => (
          <button key={index} type="button" class="list-item" onClick={() => pick(app)}>
            <span class="clip">{app.method}</span>
            <code class="muted">{app.program}</code>
            <small class="clip">{app.summary}</small>
          </button>
        ))}
        {found.length > MAX_SHOWN_APPS && <small>There are more. Add words to the search.</small>}
      </div>
    );
  }

  return (
    <>
      <SearchBox label="Search for an app" value={search} onChange={setSearch} />
      <Show loaded={apps}>{listOf}</Show>
    </>
  );
}

/** A program with no alias is the first of its name, as the list is in the order of the overlays. */
function useApp(entry: ToolEntry): UseQueryResult<AppSummary> {
  const { client } = useSession();
  const { program, method = "main" } = entry.app as { program: string; method?: string };
  return useQuery({
    queryKey: ["app", program, method],
    staleTime: "static",
    async queryFn() {
      const found = (await client.agents.apps()).find(
        (app) => app.method === method && (app.program === program || app.program.endsWith(`:${program}`)),
      );
      if (found) return found;
      throw new Error(
        `No overlay lists ${program}.${method}. Deploy it, or change this tool in the Source tab.`,
      );
    },
  });
}

function AppValues(props: Binding<Values | undefined> & { schema: Schema; isPartial?: boolean }): VNode {
  const { schema, isPartial, value = {}, onChange } = props;
  const changed = (next: Values): void => onChange(Object.keys(next).length > 0 ? next : undefined);
  return <SchemaFields schema={schema} values={value} isPartial={isPartial} onChange={changed} />;
}

export function AppFields({ entry, isNew, at }: FieldsProps): VNode {
  const { data: app } = useApp(entry);
  const setup: Schema | undefined = app?.setupSchema;
  return (
    <>
      {isNew && setup?.required?.[0] !== undefined && (
        <fieldset>
          <legend>Setup</legend>
          <AppValues schema={setup} {...at("app", "setup")} />
        </fieldset>
      )}
      <div class="fields">
        <ListField label="Hosts" placeholder="Any" hint="What the app may reach." {...at("app", "hosts")} />
        <ListField label="Secrets" placeholder="None" hint="What it may send." {...at("app", "secrets")} />
      </div>
    </>
  );
}

interface ButtonsProps {
  agent: OpenAgent;
  entry: ToolEntry;
}

export function AppButtons(props: ButtonsProps): VNode {
  return (
    <>
      {(["setup", "default_inputs"] as const).map((part) => (
        <DialogButton
          key={part}
          title={PARTS[part].title}
          content={(close) => <Configure {...props} part={part} close={close} />}
        >
          {PARTS[part].title}
        </DialogButton>
      ))}
    </>
  );
}

function Configure({
  agent,
  entry,
  part,
  close,
}: ButtonsProps & { part: keyof typeof PARTS; close(): void }): VNode {
  const edit = useFormEdit(`${part} ${agent.definition.name} ${entry.name}`, entry);
  const values = edit.at<Values | undefined>("app", part);
  const save = (onto: Onto<ToolEntry>): Promise<void> => agent.change(changing("tools", entry.name, onto));
  return (
    <Show loaded={useApp(entry)}>
      {({ setupSchema, inputSchema }) => (
        <EditForm edit={edit} submit="Save" onSave={save} close={close}>
          <p class="muted">{PARTS[part].about}</p>
          <AppValues
            schema={part === "setup" ? setupSchema : inputSchema}
            isPartial={part !== "setup"}
            {...values}
          />
        </EditForm>
      )}
    </Show>
  );
}
