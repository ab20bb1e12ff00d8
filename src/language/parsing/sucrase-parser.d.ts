// Sucrase ships these modules without types beside them.
declare module "sucrase/dist/parser/index.js" {
  export interface Token {
    type: number;
    start: number;
    end: number;
    isType: boolean;
  }
}

declare module "sucrase/dist/parser/traverser/base.js" {
  import type { Token } from "sucrase/dist/parser/index.js";

  export interface State {
    tokens: Token[];
    start: number;
    pos: number;
    error: Error | null;
    restoreFromSnapshot(snapshot: { pos: number }): void;
  }

  const base: {
    /** `initParser` puts a new one here. */
    state: State;
    initParser(source: string, jsx: boolean, typescript: boolean, flow: boolean): void;
  };
  export default base;
}

declare module "sucrase/dist/parser/traverser/index.js" {
  export function parseFile(): unknown;
}

declare module "sucrase/dist/parser/tokenizer/types.js" {
  export const TokenType: Record<`${"paren" | "bracket" | "brace"}${"L" | "R"}` | "dollarBraceL", number>;
}
