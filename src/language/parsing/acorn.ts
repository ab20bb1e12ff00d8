import { type Node, type Options, Parser, type Program, type TokenType, tokTypes } from "acorn";
import { base, type RecursiveVisitors } from "acorn-walk";
import { chainedTooLong, MAX_BRACKET_DEPTH, MAX_TREE_DEPTH, nestedTooDeeply } from "./limits.ts";

const { parenL, bracketL, braceL, dollarBraceL, parenR, bracketR, braceR } = tokTypes;
const OPENING = new Set([parenL, bracketL, braceL, dollarBraceL]);
const CLOSING = new Set([parenR, bracketR, braceR]);

/** What a plugin overrides, which acorn's types leave out. */
declare class Internals {
  constructor(options: Options, input: string);
  type: TokenType;
  start: number;
  parse(): Program;
  next(ignoreEscapes?: boolean): void;
  parseStatement(...context: unknown[]): Node;
  parseMaybeAssign(...context: unknown[]): Node;
  parseArrowExpression(...context: unknown[]): Node;
}

/** Stops where acorn's own work would grow with the square of the depth. */
class BoundedParser extends (Parser as unknown as typeof Internals) {
  private brackets = 0;
  private arrows = 0;
  private levels = 0;

  override next(ignoreEscapes?: boolean): void {
    if (OPENING.has(this.type) && ++this.brackets > MAX_BRACKET_DEPTH) throw nestedTooDeeply(this.start);
    if (CLOSING.has(this.type)) this.brackets -= 1;
    super.next(ignoreEscapes);
  }

  /** Arrow functions nest without brackets. */
  override parseArrowExpression(...context: unknown[]): Node {
    if (++this.arrows > MAX_BRACKET_DEPTH) throw nestedTooDeeply(this.start);
    const node = super.parseArrowExpression(...context);
    this.arrows -= 1;
    return node;
  }

  override parseStatement(...context: unknown[]): Node {
    this.descend();
    return this.ascend(super.parseStatement(...context));
  }

  override parseMaybeAssign(...context: unknown[]): Node {
    this.descend();
    return this.ascend(super.parseMaybeAssign(...context));
  }

  private descend(): void {
    if (++this.levels > MAX_TREE_DEPTH) throw chainedTooLong(this.start);
  }

  private ascend(node: Node): Node {
    this.levels -= 1;
    return node;
  }
}

/** Throws a syntax error with `pos`, or `TooComplex`. */
export function parseBounded(code: string, options: Options): Program {
  const tree = new BoundedParser(options, code).parse();
  if (code.length > MAX_TREE_DEPTH) limitDepth(tree);
  return tree;
}

/** The parser reads a chain like `a.b.c` in a loop, but each walk of the tree recurses through it. */
function limitDepth(tree: Program): void {
  type Visit = (node: Node, depth: number, as?: string) => void;
  const walkers = base as RecursiveVisitors<number> as Record<string, (...to: [Node, number, Visit]) => void>;
  const visit: Visit = (node, depth, as) => {
    if (depth > MAX_TREE_DEPTH) throw chainedTooLong(node.start);
    walkers[as ?? node.type]?.(node, as ? depth : depth + 1, visit);
  };
  visit(tree, 0);
}
