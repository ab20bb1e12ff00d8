import type { VNode } from "preact";
import { atFields } from "../data/errors.ts";
import { useSession } from "../data/session.ts";
import { useDraft } from "../data/use-draft.ts";
import { go, href } from "../shell/route.ts";
import { TextField } from "../ui/fields.tsx";
import { Page } from "../ui/layout.tsx";
import { SourceForm } from "../ui/source-form.tsx";

const TEMPLATE = `/**
 * Say in one line what this program is for.
 */
export const __any_tool__ = true;

/**
 * Greet someone.
 * @span getter
 */
export function greet(name: string): string {
  return "Hello, " + name;
}
`;

export function NewProgram(): VNode {
  const { client, workspace, refresh, tell } = useSession();
  const [name, setName, discardName] = useDraft("new program name", "");

  async function create(source: string): Promise<void> {
    const spec = name.includes("@") ? name.trim() : `${name.trim()}@v1`;
    const { hint } = await client.programs
      .save(spec, source, { baseRevision: 0 })
      .catch(atFields({ conflict: "spec", invalid_spec: "spec", overlay_spec: "spec" }));
    tell(hint ?? `${spec} is saved.`);
    discardName();
    refresh();
    go("programs", "program", workspace, spec);
  }

  return (
    <Page title="New program" about={`It is checked, and saved in ${workspace}.`} back={href("programs")}>
      <p class="muted">
        For a playbook in words, <a href={href("spaces", workspace, "type", "agent_skill")}>add a skill</a>.
      </p>
      <SourceForm of="new program" language="typescript" source={TEMPLATE} onSave={create}>
        <TextField
          name="spec"
          label="Name"
          isCode
          required
          placeholder="greet@v1"
          value={name}
          onChange={setName}
        />
      </SourceForm>
    </Page>
  );
}
