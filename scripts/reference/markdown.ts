// The pieces that the reference pages are made of. Biome aligns the tables afterwards.

export function code(text: string): string {
  return text.includes("`") ? `\`\` ${text} \`\`` : `\`${text}\``;
}

export function codeBlock(language: string, text: string): string {
  return `\`\`\`${language}\n${text}\n\`\`\``;
}

/** Leaves out the blocks that are empty. */
export function blocks(...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** A column that is empty in every row is left out, and so is a table with no rows. */
export function table(head: string[], rows: string[][]): string {
  if (rows.length === 0) return "";
  const line = (cells: string[]): string => {
    const kept = cells.filter((_, column) => rows.some((row) => row[column]));
    return `| ${kept.map((cell) => cell.replaceAll("|", "\\|").replaceAll("\n", " ")).join(" | ")} |`;
  };
  return [head, head.map(() => "-"), ...rows].map(line).join("\n");
}

/** A link to the heading `name` on the same page. */
export function linkTo(name: string): string {
  const anchor = name.toLowerCase().replace(/[^\w -]/g, "");
  return `[${code(name)}](#${anchor.replaceAll(" ", "-")})`;
}

export function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");
}
