import { useQuery } from "@tanstack/preact-query";
import type { Client } from "anyrt/client";
import type { VNode } from "preact";
import { grouped } from "../data/format.ts";
import { useSession } from "../data/session.ts";
import type { Reply } from "../data/types.ts";
import { href } from "../shell/route.ts";
import { Show } from "./notice.tsx";

const MAX_SHOWN = 20;

type Dependent = Reply<Client["dependents"]>[number];

const KINDS: Record<Dependent["kind"], [string, ((name: string) => string)?]> = {
  agent: ["The agent", (name) => href("agents", name)],
  program: ["The program"],
  trigger: ["The trigger", (name) => href("triggers", name)],
  token: ["The token"],
  model: ["The model for", () => href("settings")],
  mcpServer: ["The MCP server", () => href("settings", "servers")],
  connector: ["The connector"],
  setting: ["The setting"],
};

/** `of` names the thing, and `load` gives what needs it. */
export function Dependents({ of, load }: { of: string; load(): Promise<Dependent[]> }): VNode {
  const loaded = useQuery({ queryKey: ["dependents", of], queryFn: load });
  return (
    <Show loaded={loaded}>
      {(all) =>
        all.length === 0 ? (
          <p class="muted">Nothing was found that names it.</p>
        ) : (
          <div class="notice wait">
            <strong>These use it, and may stop working:</strong>
            <ul>
              {all.slice(0, MAX_SHOWN).map((each, index) => (
                <Item key={index} {...each} />
              ))}
              {all.length > MAX_SHOWN && <li>{grouped(all.length - MAX_SHOWN)} more</li>}
            </ul>
          </div>
        )
      }
    </Show>
  );
}

function Item({ kind, name, tool, space }: Dependent): VNode {
  const { workspace } = useSession();
  const [words, addressOf] = KINDS[kind];
  const isHere = (space ?? workspace) === workspace;
  return (
    <li>
      {words} {addressOf && isHere ? <a href={addressOf(name)}>{name}</a> : name}
      {tool && `, in its tool ${tool}`}
      {!isHere && ` in ${space}`}
    </li>
  );
}
