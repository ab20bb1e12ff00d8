// Finds the pages of the manual, and the examples in them. A fenced block is a step of its page's example if it is:
//
//   a file      any block after "this as `PATH`:" or "this to `PATH`:"
//   commands    a `console` block, where each "$ " line is followed by its standard output
//   a program   a `ts` block, where each console.log is followed by a comment with what it prints
//   a cell      a `ts cell` block, with the same comments
//
// In what is printed, "…" stands for any text within a line. Blocks in other languages are not run.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../../", import.meta.url));
export const read = (path: string) => readFileSync(join(root, path), "utf8");

export const pages = readdirSync(join(root, "docs"), { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`)
  .sort();

export const guide = pages.filter((page) => !/^docs\/(reference\/|architecture\.md)/.test(page));
export const withExamples = ["README.md", ...guide];

export type Step =
  | { kind: "file"; path: string; code: string }
  | { kind: "command" | "program" | "cell"; code: string; prints: string };

export function stepsOf(markdown: string): Step[] {
  const blocks = markdown.matchAll(/(?:this\s(?:as|to)\s`([^`]+)`:\n\n)?^```(.*)\n([\s\S]*?)^```$/gm);
  return [...blocks].flatMap(([, path, language, code = ""]): Step[] => {
    if (path) return [{ kind: "file", path, code }];
    if (language === "console") return code.split(/^\$ /m).slice(1).map(commandStep);
    if (language !== "ts" && language !== "ts cell") return [];
    const comments = code.match(/(?<=console\.log.*; \/\/ ).*\n/g) ?? [];
    return [{ kind: language === "ts" ? "program" : "cell", code, prints: comments.join("") }];
  });
}

function commandStep(text: string): Step {
  const [code = "", ...shown] = text.split("\n");
  return { kind: "command", code, prints: shown.join("\n") };
}

export function patternOf(prints: string): RegExp {
  const literal = prints.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  return new RegExp(`^${literal.replaceAll("…", ".*")}$`);
}
