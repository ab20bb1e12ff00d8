import { X } from "lucide-preact";
import type { VNode } from "preact";
import { useSession } from "../data/session.ts";
import { IconButton } from "./button.tsx";

/** The items of a stored list, each with a button that removes it. */
export function Chips({ names, remove }: { names: string[]; remove?(name: string): Promise<void> }): VNode {
  const { refresh } = useSession();
  return (
    <ul class="row chips">
      {names.map((name) => (
        <li key={name} class="chip">
          <code>{name}</code>
          {remove && (
            <IconButton icon={X} label={`Remove ${name}`} onClick={() => remove(name).then(refresh)} />
          )}
        </li>
      ))}
    </ul>
  );
}
