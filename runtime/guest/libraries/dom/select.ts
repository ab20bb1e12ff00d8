// CSS selectors on a tree.
import { compile, type Options } from "css-select";
import { parse, type Selector, SelectorType } from "css-what";
import {
  attributeOf,
  elementBeside,
  HTML_NAMESPACE,
  isElement,
  type Raw,
  type RawElement,
  textIn,
  withoutPrefix,
} from "./tree.ts";

type Test = (element: RawElement) => boolean;

const MAX_COMPILED = 200;
const compiled = new Map<string, Test>();

const adapter: Options<Raw, RawElement>["adapter"] = {
  isTag: isElement,
  getName: ({ tagName, namespaceURI, xml }) =>
    namespaceURI === HTML_NAMESPACE || xml ? tagName : tagName.toLowerCase(),
  getAttributeValue: (element, name) => attributeOf(element, name)?.value,
  hasAttrib: (element, name) => attributeOf(element, name) !== undefined,
  getChildren: (raw) => raw.childNodes ?? [],
  getParent: (element) => element.parentNode ?? null,
  getSiblings: (raw) => raw.parentNode?.childNodes ?? [raw],
  prevElementSibling: (raw) => elementBeside(raw, -1) ?? null,
  getText: textIn,
  removeSubsets: (nodes) => nodes,
};

/**
 * In a browser, "link" also finds a feed's `<atom:link>`, which comes first and has no text. Here a bare name finds a
 * prefixed element only in a document where no element has just that name.
 */
function isNamed({ tagName, xml }: RawElement, name?: string | null): boolean {
  return tagName === name || (!xml?.has(name as string) && withoutPrefix(tagName) === name);
}

const pseudos = {
  "xml-name": isNamed,
  "local-name": ({ tagName }: RawElement, name?: string | null): boolean => withoutPrefix(tagName) === name,
};

/** css-select knows no namespaces. Here `dc|creator` names the document's own prefix, and `*|creator` any. */
function withPrefixes(token: Selector, isXml: boolean): Selector {
  if (token.type === SelectorType.Pseudo && Array.isArray(token.data))
    return { ...token, data: token.data.map((tokens) => tokens.map((inner) => withPrefixes(inner, isXml))) };
  if (token.type !== SelectorType.Tag && token.type !== SelectorType.Attribute) return token;
  const { namespace } = token;
  if (namespace && namespace !== "*")
    return { ...token, name: `${namespace}:${token.name}`, namespace: null };
  if (token.type !== SelectorType.Tag || !isXml || namespace === "") return token;
  return { type: SelectorType.Pseudo, name: namespace ? "local-name" : "xml-name", data: token.name };
}

function compileFor(selector: string, scope: Raw): Test {
  const xmlMode = scope.xml !== undefined;
  try {
    const choices = parse(selector).map((tokens) => tokens.map((token) => withPrefixes(token, xmlMode)));
    if (choices.length === 0) throw new Error("It is empty");
    const context = isElement(scope) && selector.includes(":scope") ? scope : undefined;
    return compile(choices, {
      adapter,
      pseudos,
      xmlMode,
      context,
      relativeSelector: false,
      cacheResults: false,
    });
  } catch (error) {
    if (!(error instanceof Error) || error.name === "InternalError") throw error;
    const advice = error.message.includes("Unknown pseudo") ? ' For <dc:creator>, write "dc|creator".' : "";
    const message = `${JSON.stringify(selector)} is not a valid selector. ${error.message}.${advice}`;
    throw new DOMException(message, "SyntaxError");
  }
}

export function testFor(given: string, scope: Raw): Test {
  const selector = `${given}`;
  if (selector.includes(":scope")) return compileFor(selector, scope);
  const key = `${scope.xml ? "xml" : "html"} ${selector}`;
  let test = compiled.get(key);
  if (test) return test;
  if (compiled.size >= MAX_COMPILED) compiled.clear();
  test = compileFor(selector, scope);
  compiled.set(key, test);
  return test;
}
