// The published types bring Node's globals with them, which clash with the guest's.
declare module "papaparse/papaparse.min.js" {
  export interface Parsed {
    data: string[][];
    /** `index` is where the value's text starts. */
    errors: { code: string; index: number }[];
  }

  const papa: {
    parse(text: string, config: { delimiter: string; newline: string; preview: number }): Parsed;
  };
  export default papa;
}
