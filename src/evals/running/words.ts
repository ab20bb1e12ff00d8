// Whether an answer has some words, however a model has cased, spaced or stressed them.

const GROUP_SEPARATOR = /(?<=\d)[,' ](?=\d{3}(?!\d))/g;
const NO_DIGITS_BEFORE = String.raw`(?<!\d\.?|\d,(?=\d{3}(?!\d)))`;
const NO_DIGITS_AFTER = String.raw`(?!\.?\d|,\d{3}(?!\d))`;

/** A number counts only as a whole: "42" is in "42.00", and not in "142" or "42.5". "1000" is in "1,000". */
export function hasWords(text: string, words: string): boolean {
  const [whole, wanted] = [plain(text), plain(words)];
  if (wanted === "") return text.includes(words);
  const ungrouped = (each: string): string => each.replace(GROUP_SEPARATOR, "");
  return patternOf(wanted).test(whole) || patternOf(ungrouped(wanted)).test(ungrouped(whole));
}

function plain(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/[‐−]/g, "-")
    .replace(/\*\*|`/g, "")
    .replace(/\s+/g, " ")
    .trim();
}

function patternOf(words: string): RegExp {
  const before = /^\d/.test(words) ? NO_DIGITS_BEFORE : "";
  const zeros = /\.\d+$/.test(words) ? "0*" : String.raw`(\.0+)?`;
  const after = /\d$/.test(words) ? zeros + NO_DIGITS_AFTER : "";
  return new RegExp(before + words.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&") + after);
}
