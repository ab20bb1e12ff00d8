import { HOST_PROGRAM_SPEC, type HostProgram, hostListed } from "./entries.ts";
import { toolSections } from "./tool-sections.ts";

export const CODE_MEANING = "The cell's source. Its last expression is its value.";

const CELLS = `# Running code

You run TypeScript in cells, in a kernel that keeps its state from one cell to the next.

- \`await\` works at the top level. The last expression, or a \`return\`, is the cell's value. You are shown the value,
  \`console\` output, any error and the writes that happened.
- Variables and functions stay for later cells, and may be declared again.
- There is no \`import\`, Node API or network. There are \`URL\`, \`Intl\`, \`Temporal\`, \`Buffer\`, \`sleep\`, \`DOMParser\` for
  HTML and XML, and \`csv\` and \`yaml\` with \`parse\` and \`stringify\`. \`help("csv")\` describes a global.
- Do several steps in one cell: loop, filter and add up in code, and return only what you need to see.
- A long result is cut, and the cut names a number n. All of it stays in \`$cut[n].value\`, \`.output\` and \`.error\`.
- After a thrown error, the variables set so far remain. After a limit (fuel, memory or time), the kernel goes back to
  before that cell. Writes that happened stay in both cases, so do not repeat them.`;

const TOOLS = `
- Load the tools with \`use("${HOST_PROGRAM_SPEC}")\` (no \`await\`), then \`await\` their methods. A \`[getter]\` reads, and a
  \`[mutator]\` changes something. \`Promise.all\` runs calls side by side.
- \`help("${HOST_PROGRAM_SPEC}.method")\` gives a method's documentation and types. Read it before you guess at arguments.`;

/** For cells that reach the host's tools and nothing else. */
export function toolsPrompt(program: HostProgram | undefined): string {
  if (!program?.methods.length) return `${CELLS}\n`;
  return `${[CELLS + TOOLS, ...toolSections([hostListed(program)], Number.POSITIVE_INFINITY)].join("\n\n")}\n`;
}
