import { useQuery } from "@tanstack/preact-query";
import type { VNode } from "preact";
import { counted, grouped } from "../data/format.ts";
import { useSession } from "../data/session.ts";
import { Code, CopyButton } from "../ui/code.tsx";
import { Show } from "../ui/notice.tsx";

/** `agent` absent: the default one. */
export function PromptView({ agent }: { agent?: string }): VNode {
  const { client } = useSession();
  const loaded = useQuery({ queryKey: ["prompt", agent], queryFn: () => client.promptParts({ agent }) });
  return (
    <Show loaded={loaded}>
      {(parts) => {
        const total = parts.reduce((sum, { tokens }) => sum + tokens, 0);
        const most = Math.max(...parts.map(({ tokens }) => tokens));
        return (
          <>
            <div class="row">
              <p class="grow muted">
                About <strong>{counted(total, "token")}</strong> in {counted(parts.length, "part")}, which
                open every request to the model in this order. For a small context window, some listings
                shrink to summaries.
              </p>
              <CopyButton text={parts.map(({ text }) => text).join("\n")} />
            </div>
            <div class="folds">
              {parts.map(({ name, text, tokens }, index) => (
                <details key={index}>
                  <summary>
                    <code class="grow clip">{name}</code>
                    <span class="track share">
                      <i style={{ width: `${(100 * tokens) / most}%` }} />
                    </span>
                    <small class="tokens">{grouped(tokens)} tokens</small>
                  </summary>
                  <Code text={text} />
                </details>
              ))}
            </div>
          </>
        );
      }}
    </Show>
  );
}
