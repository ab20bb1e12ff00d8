import { zipSync } from "fflate";
import mammoth from "mammoth";
import { messageOf } from "../../base/errors.ts";
import { DOCUMENT_PRICES } from "../../work/prices.ts";
import type { Office } from "../office.ts";
import { bufferOf, damaged } from "../source.ts";
import { fragmentOf } from "./html.ts";
import type { Tree } from "./reading.ts";
import { elementsIn, wordsIn } from "./tree.ts";

const STYLES = ["p[style-name='Title'] => h1:fresh", "comment-reference => sup"];
const LOOKS = [
  "rFonts|sz|szCs|bCs|iCs|color|kern|lang|noProof|proofErr|lastRenderedPageBreak|spacing|ind|jc|bidi",
  "top|left|bottom|right|start|end|insideH|insideV|shd|tcW|vAlign|cnfStyle",
].join("|");
const UNREAD = [
  / (w:rsid\w*|w14:paraId|w14:textId)="\w*"(?=[^<>]{0,500}>)/g,
  new RegExp(`<w:(${LOOKS})( [^<>]*)?/>`, "g"),
  /<w:(rPr|tcBorders|tcMar)(\/>|><\/w:\1>)/g,
];
const PLAIN_RUNS = /(<w:r><w:t( xml:space="preserve")?>[^<]*<\/w:t><\/w:r>){2,100}/g;

export async function readDocx({ archive, meter, main }: Office, notes: string[]): Promise<Tree> {
  // Mammoth unpacks with no limit, so it is given only parts that have been checked.
  const parts: [string, Buffer][] = [];
  for (const { name, entry } of archive.entries.filter(({ name }) => /\.(xml|rels)$/i.test(name))) {
    meter.charge(entry.uncompressedSize * DOCUMENT_PRICES.streamedByte);
    const stored = await archive.read(entry);
    const content = name === main ? Buffer.from(withoutLooks(stored.toString())) : stored;
    meter.charge(content.length * DOCUMENT_PRICES.treeByte);
    parts.push([name, content]);
  }
  const has = (part: RegExp, markup: RegExp): boolean =>
    parts.some(([name, content]) => part.test(name) && markup.test(content.toString()));
  const buffer = bufferOf(zipSync(Object.fromEntries(parts), { level: 0 }));
  const convertImage = mammoth.images.imgElement(async () => ({ src: "" }));
  const { value } = await mammoth
    .convertToHtml({ buffer }, { styleMap: STYLES, convertImage, includeEmbeddedStyleMap: false })
    .catch((error: unknown) => {
      throw damaged(archive.source, messageOf(error));
    });
  const body = new RegExp(`^${main.replace(/\W/g, "\\$&")}$`);
  if (has(body, /<w:(ins|del) /)) notes.push("It has tracked changes, which are read as accepted.");
  if (has(body, /<w:(drawing|pict)\b/))
    notes.push("Its pictures and charts are left out. unzip(file) gives the pictures.");
  if (has(/(header|footer)\d*\.xml$/, /<w:t[ >]/))
    notes.push("The headers and footers of its pages are left out.");
  const root = fragmentOf(value);
  const [heading] = elementsIn(root, "h1");
  return { root, title: heading && wordsIn(heading) };
}

/** Word cuts a sentence into many runs, each with its fonts. Mammoth's tree of those takes 50 times their size. */
function withoutLooks(xml: string): string {
  const textOf = (runs: string): string => runs.replace(/<[^>]*>/g, "");
  return UNREAD.reduce((rest, markup) => rest.replace(markup, ""), xml).replace(
    PLAIN_RUNS,
    (runs) => `<w:r><w:t xml:space="preserve">${textOf(runs)}</w:t></w:r>`,
  );
}
