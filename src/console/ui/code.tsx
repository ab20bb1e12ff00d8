import bash from "highlight.js/lib/languages/bash";
import diff from "highlight.js/lib/languages/diff";
import json from "highlight.js/lib/languages/json";
import python from "highlight.js/lib/languages/python";
import typescript from "highlight.js/lib/languages/typescript";
import yaml from "highlight.js/lib/languages/yaml";
import { createLowlight } from "lowlight";
import { Check, Copy } from "lucide-preact";
import type { ComponentChild, VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { grouped } from "../data/format.ts";
import { Button, IconButton } from "./button.tsx";

/** Some grammars take quadratic time on a long line, so longer text is shown plain. */
const MAX_HIGHLIGHTED_CHARS = 40_000;
const MAX_HIGHLIGHTED_LINE_CHARS = 2000;
const FIRST_CHARS = 100_000;
const SHORT = { chars: 200, lines: 8 };
const COPIED_MS = 1500;

const highlighter = createLowlight({ bash, diff, json, python, typescript, yaml });
highlighter.registerAlias({ typescript: ["js", "jsx", "javascript"] });

type Piece = ReturnType<typeof highlighter.highlight>["children"][number];

function nodeOf(piece: Piece): ComponentChild {
  if (piece.type !== "element") return piece.type === "text" ? piece.value : null;
  return <span class={(piece.properties.className as string[]).join(" ")}>{piece.children.map(nodeOf)}</span>;
}

export function highlighted(text: string, language: string | undefined): ComponentChild {
  const isShort =
    text.length <= MAX_HIGHLIGHTED_CHARS &&
    text.split("\n").every((line) => line.length <= MAX_HIGHLIGHTED_LINE_CHARS);
  if (!language || !highlighter.registered(language) || !isShort) return text;
  return highlighter.highlight(language, text).children.map(nodeOf);
}

/** The keys scroll only what can take the focus. Lines wrap, so a narrow screen makes many of a long one. */
function mayScroll(text: string): boolean {
  return text.length > SHORT.chars || text.split("\n").length > SHORT.lines;
}

export function Code({ text, language }: { text: string; language?: string }): VNode {
  const [isWhole, setWhole] = useState(false);
  const shown = isWhole ? text : text.slice(0, FIRST_CHARS);
  const code = useMemo(() => <code>{highlighted(shown, language)}</code>, [shown, language]);
  return (
    <div class="code">
      <pre tabIndex={mayScroll(shown) ? 0 : undefined}>{code}</pre>
      {shown !== text && (
        <Button look="quiet" onClick={() => setWhole(true)}>
          Show all {grouped(text.length)} characters
        </Button>
      )}
      <CopyButton text={text} />
    </div>
  );
}

export function CopyButton({ text }: { text: string }): VNode | null {
  const [isCopied, setCopied] = useState(false);
  async function copy(): Promise<void> {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), COPIED_MS);
  }
  // Only a page from this machine, or over TLS, has the clipboard.
  if (!isSecureContext) return null;
  return <IconButton icon={isCopied ? Check : Copy} label={isCopied ? "Copied" : "Copy"} onClick={copy} />;
}
