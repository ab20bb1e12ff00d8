import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useSession } from "../data/session.ts";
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
  const [name, setName] = useState("");

  async function create(source: string): Promise<void> {
    if (!name.trim()) throw new Error("Give it a name, such as greet@v1.");
    const spec = name.includes("@") ? name.trim() : `${name.trim()}@v1`;
    const { hint } = await client.programs.save(spec, source, { baseRevision: 0 });
    tell(hint ?? `${spec} is saved.`);
    refresh();
    go("programs", "program", workspace, spec);
  }

  return (
    <Page title="New program" about={`It is checked, and saved in ${workspace}.`} back={href("programs")}>
      <TextField label="Name" isCode required placeholder="greet@v1" value={name} onChange={setName} />
      <SourceForm of="new program" language="typescript" source={TEMPLATE} onSave={create} />
    </Page>
  );
}
