import { readdirSync, readFileSync, writeFileSync } from "node:fs";

// The packages whose code is inside dist/. npm installs all others, with their own licences.
export const GUEST_PACKAGES = [
  "@jitl/quickjs-wasmfile-release-sync",
  "@kayahr/text-encoding",
  "base64-js",
  "boolbase",
  "buffer",
  "css-select",
  "css-what",
  "dom-serializer",
  "domelementtype",
  "domhandler",
  "domutils",
  "entities",
  "ieee754",
  "nth-check",
  "papaparse",
  "parse5",
  "temporal-polyfill",
  "temporal-utils",
  "webidl-conversions",
  "whatwg-url",
  "yaml",
];
export const CONSOLE_PACKAGES = [
  "devlop",
  "diff",
  "entities",
  "eventsource-parser",
  "highlight.js",
  "linkify-it",
  "lowlight",
  "lucide-preact",
  "markdown-it",
  "mdurl",
  "preact",
  "punycode.js",
  "uc.micro",
  "yaml",
];

export function writeNotices(file: URL, bundled: string[]): void {
  const notices = [...new Set(bundled)].sort().map((name) => {
    const folder = new URL(`../node_modules/${name}/`, import.meta.url);
    // A package with no file for its licence has it at the end of its README.
    const files = readdirSync(folder).sort();
    const licence =
      files.find((entry) => /^licen[cs]e/i.test(entry)) ?? files.find((entry) => /^readme/i.test(entry));
    if (!licence) throw new Error(`${name} has no licence file.`);
    const others = files.filter((entry) => /^(third-?party-?)?notice/i.test(entry));
    const texts = [licence, ...others].map((entry) => readFileSync(new URL(entry, folder), "utf8").trim());
    return `== ${name} ==\n\n${texts.join("\n\n")}\n`;
  });
  writeFileSync(file, notices.join("\n"));
}
