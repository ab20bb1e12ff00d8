// What to do about the errors that models run into most.
import { syncEffect } from "./effects.ts";
import { run } from "./run.ts";

const NOT_NODE = "This is not Node or a browser.";
const LISTS = 'Load a program with use("name@v1"); help() lists them, and help("globals") the globals.';
const DOCUMENTS = "documents@v1";

/** `documents` is what that program has for the job. It is said only where there is such a program. */
type Replacement = [names: string, advice: string, documents?: string];

const REPLACEMENTS: Replacement[] = [
  [
    "require module exports Deno Bun",
    `${NOT_NODE} There are no packages, but there are csv, yaml, DOMParser, Temporal and Buffer. ${LISTS}`,
    "read, read_table, write_xlsx, write_docx, zip, unzip and chart",
  ],
  ["process os child_process exec execSync spawn", `${NOT_NODE} There is no environment or shell. ${LISTS}`],
  [
    "fs path __dirname __filename readFile readFileSync writeFile writeFileSync open",
    `${NOT_NODE} There is no disk. A file is a File: read it with await file.text(), and make one with new File([text], name).`,
    "read(file) and read_table(file)",
  ],
  ["FileReader", "Use await file.text() or await file.bytes()."],
  ["window self global navigator location", `${NOT_NODE} The global object is globalThis. ${LISTS}`],
  ["localStorage sessionStorage", `${NOT_NODE} Variables stay from one cell to the next.`],
  [
    "document cheerio $ jQuery JSDOM jsdom BeautifulSoup parseHTML",
    'Use new DOMParser().parseFromString(html, "text/html"), and its querySelectorAll.',
    "read(fileOrUrl), for a page as markdown",
  ],
  ["xml2js XMLParser feedparser", 'Use new DOMParser().parseFromString(xml, "text/xml").'],
  ["Element HTMLElement NodeFilter XPathResult", "Use querySelectorAll, or look at childNodes and nodeType."],
  ["XMLHttpRequest axios requests http https got WebSocket EventSource", "Use await fetch(url)."],
  [
    "ReadableStream WritableStream TransformStream TextDecoderStream",
    "There are no streams. Take all at once, with await response.text() or await response.bytes().",
  ],
  ["moment dayjs luxon DateTime dateFns datetime", "Use Temporal, Date or Intl.DateTimeFormat."],
  ["_ lodash R", "Use the language's own: Object.groupBy, Set, toSorted, flatMap and structuredClone."],
  [
    "pd pandas DataFrame np numpy dfd",
    "This is TypeScript. A table is an array of objects: use csv.parse, Object.groupBy and reduce.",
    "read_table(file)",
  ],
  ["print len True False None", "This is TypeScript: write console.log(x), x.length, true, false and null."],
  ["Papa CSV", "Use csv.parse(text) and csv.stringify(rows)."],
  ["YAML jsyaml jsYaml", "Use yaml.parse(text) and yaml.stringify(value)."],
  ["createHash CryptoJS uuid uuidv4", "Use crypto.subtle.digest and crypto.randomUUID."],
  ["XLSX xlsx ExcelJS openpyxl", "For CSV there is csv.", "read_table(file) and write_xlsx(name, sheets)"],
  [
    "pdfjsLib pdfjs pdfParse PDFDocument mammoth docx Docxtemplater",
    "",
    "read(file) and write_docx(name, markdown)",
  ],
  [
    "JSZip AdmZip fflate zlib pako CompressionStream DecompressionStream",
    "",
    "zip(name, files) and unzip(file)",
  ],
  ["Chart d3 Plotly plt matplotlib vega vegaLite echarts OffscreenCanvas", "", "chart(vegaLiteSpec)"],
];

const ADVICE: [start: string, advice: string][] = [
  ["could not load module", `${NOT_NODE} ${LISTS}`],
  ["stack overflow", "Look for recursion without an end, or use a loop."],
  [
    "too many arguments in function call",
    "Do not spread a long list into a call. For Math.max(...rows), write rows.reduce((a, b) => Math.max(a, b), -Infinity). " +
      'For push, all = all.concat(rows). For String.fromCharCode, Buffer.from(bytes).toString("latin1").',
  ],
  [
    "Cannot use valueOf",
    "Compare Temporal values as in Temporal.PlainDate.compare(a, b), subtract them with a.since(b), " +
      "and make a Date with new Date(value.epochMilliseconds).",
  ],
];

function hasDocuments(): boolean {
  try {
    syncEffect("catalog.help", { topic: DOCUMENTS });
    return true;
  } catch {
    return false;
  }
}

function replacementFor(name: string): string | undefined {
  const found = REPLACEMENTS.find(([names]) => names.split(" ").includes(name));
  if (!found) return undefined;
  const [, advice, documents] = found;
  if (documents && hasDocuments()) return `${advice} use("${DOCUMENTS}") has ${documents}.`.trimStart();
  return advice || "This kernel has no such library. help() lists its tools.";
}

export function adviceFor(message: string): string | undefined {
  const missing = /^'?([\w$]+)'? is not defined$/.exec(message)?.[1];
  if (missing) return replacementFor(missing);
  if (message.endsWith("not a function")) return run.missing?.();
  return ADVICE.find(([start]) => message.startsWith(start))?.[1];
}
