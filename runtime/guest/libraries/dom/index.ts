import { ElementView } from "./element.ts";
import { HtmlElementView } from "./html-element.ts";
import { parseHtml, xmlOf } from "./markup.ts";
import { NodeView, rawOf, TextView, VIEWS, view } from "./node.ts";
import { DocumentView, ParentView } from "./parent.ts";
import { parseXml } from "./xml.ts";

class CommentView extends TextView {}

Object.assign(VIEWS, {
  xml: ElementView,
  html: HtmlElementView,
  "#text": TextView,
  "#comment": CommentView,
  "#document": DocumentView,
  "#document-fragment": ParentView,
});

// The loader gives each class the name that it is exported under, and a digest shows that.
export {
  CommentView as Comment,
  DocumentView as Document,
  ElementView as Element,
  HtmlElementView as HTMLElement,
  NodeView as Node,
  ParentView as DocumentFragment,
  TextView as Text,
};

export class DOMParser {
  parseFromString(source: unknown, type: unknown): Node | null {
    if (typeof source !== "string")
      throw new TypeError(
        'parseFromString takes text, as in parseFromString(await file.text(), "text/html").',
      );
    const text = source[0] === "\ufeff" ? source.slice(1) : source;
    if (/^text\/html *(;|$)/i.test(`${type}`)) return view(parseHtml(text));
    if (/^\w+\/([\w.-]+\+)?xml *(;|$)/i.test(`${type}`)) return view(parseXml(text));
    throw new TypeError('The second argument of parseFromString is "text/html" or "text/xml".');
  }
}

export class XMLSerializer {
  serializeToString(node: unknown): string {
    return xmlOf(rawOf(node));
  }
}
