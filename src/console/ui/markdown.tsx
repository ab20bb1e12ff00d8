// Markdown becomes elements and never HTML, so markup in it stays text.

import { Image } from "lucide-preact";
import MarkdownIt from "markdown-it";
import { type ComponentChild, createContext, h, type VNode } from "preact";
import { useContext, useMemo } from "preact/hooks";
import { Code } from "./code.tsx";

const parser = new MarkdownIt({ linkify: true, breaks: true });
// Or "notes.md" and "run.sh" would be links to other sites.
parser.linkify.set({ fuzzyLink: false });

type Token = ReturnType<typeof parser.parse>[number];

const OUTSIDE = /^(https?:\/\/|mailto:)/i;
const TASK = /^\[([ xX])\] /;

/** `[[Name]]`, `[[Name#Heading]]` or `[[id|shown text]]`. After a "!" it is an image. */
const WIKI_LINK = /(!?\[\[[^[\]\n]{1,600}\]\])/;

/** A target is a name, an id or a path, without its heading. */
export interface Links {
  addressOf(target: string): string | undefined;
  /** `undefined` unless it is a stored picture. */
  pictureOf(target: string): VNode | undefined;
}

/** What the links between objects lead to. With none, a wiki link stays as it is written, and a path is no link. */
export const LinkContext = createContext<Links | undefined>(undefined);

export function Markdown({ text }: { text: string }): VNode {
  return useMemo(() => <div class="markdown">{nodesOf(parser.parse(text, {}))}</div>, [text]);
}

/** The tokens are a flat list, in which each element opens and closes. */
function nodesOf(tokens: Token[]): ComponentChild[] {
  const open: { token?: Token; children: ComponentChild[] }[] = [{ children: [] }];
  for (const [index, token] of tokens.entries()) {
    if (token.nesting === 1) {
      open.push({ token, children: [] });
      continue;
    }
    const closed = token.nesting === -1 ? open.pop() : undefined;
    const startsItem = tokens[index - 2]?.type === "list_item_open";
    const node = closed?.token ? elementOf(closed.token, closed.children) : leafOf(token, startsItem);
    open.at(-1)?.children.push(node);
  }
  return open[0]?.children ?? [];
}

function elementOf(token: Token, children: ComponentChild[]): ComponentChild {
  if (token.hidden) return children;
  if (token.tag === "a") return linkTo(token.attrGet("href") ?? "", children);
  if (token.tag === "ol") return <ol start={Number(token.attrGet("start") ?? 1)}>{children}</ol>;
  const element = h(token.tag, { class: token.attrGet("style")?.replace("text-align:", "align-") }, children);
  return token.tag === "table" ? <div class="table">{element}</div> : element;
}

function leafOf(token: Token, startsItem: boolean): ComponentChild {
  switch (token.type) {
    case "inline":
      return startsItem ? itemOf(token.children ?? []) : nodesOf(token.children ?? []);
    case "fence":
    case "code_block":
      return <Code text={token.content.replace(/\n$/, "")} language={token.info.trim().split(" ")[0]} />;
    case "code_inline":
      return <code>{token.content}</code>;
    case "softbreak":
    case "hardbreak":
      return <br />;
    case "hr":
      return <hr />;
    case "image":
      return imageLink(token.attrGet("src") ?? "", token.content);
    default:
      return withWikiLinks(token.content);
  }
}

function withWikiLinks(text: string): ComponentChild {
  return text
    .split(WIKI_LINK)
    .map((piece, index) => (index % 2 ? <WikiLink key={index} written={piece} /> : piece));
}

function WikiLink({ written }: { written: string }): ComponentChild {
  const links = useContext(LinkContext);
  if (!links) return written;
  const isImage = written.startsWith("!");
  const [name = "", shown = name] = written.slice(isImage ? 3 : 2, -2).split("|");
  return (
    <InnerLink target={name.replace(/#.*/, "")} isImage={isImage}>
      {isImage ? name : shown}
    </InnerLink>
  );
}

function InnerLink(props: { target: string; isImage?: boolean; children: ComponentChild }): ComponentChild {
  const { isImage, children } = props;
  const links = useContext(LinkContext);
  if (!links) return children;
  const target = props.target.trim();
  const address = links.addressOf(target);
  const link = address ? <a href={address}>{children}</a> : <span class="muted">{children}</span>;
  return (isImage && links.pictureOf(target)) || link;
}

/** The parser has escaped it. */
function pathOf(url: string): string {
  const path = url.replace(/#.*/, "");
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}

function itemOf(tokens: Token[]): ComponentChild {
  const [first, ...rest] = tokens;
  const [box, mark] = (first?.type === "text" && TASK.exec(first.content)) || [];
  if (!first || !box) return nodesOf(tokens);
  const checkbox = <input type="checkbox" disabled checked={mark !== " "} aria-label="Done" />;
  return [checkbox, withWikiLinks(first.content.slice(box.length)), ...nodesOf(rest)];
}

function linkTo(url: string, children: ComponentChild, isImage?: boolean): ComponentChild {
  if (!OUTSIDE.test(url))
    return (
      <InnerLink target={pathOf(url)} isImage={isImage}>
        {children}
      </InnerLink>
    );
  return (
    <a href={url} title={url} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}

/** An outside image's address can carry data to its server, so only a person opens it. */
function imageLink(url: string, description: string): ComponentChild {
  const host = URL.canParse(url) && new URL(url).host;
  return linkTo(
    url,
    <span class="chip">
      <Image aria-hidden />
      {description || "Image"}
      {host && <small>{host}</small>}
    </span>,
    true,
  );
}
