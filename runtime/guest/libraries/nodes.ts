// Apart from the library "dom", so that a cell which declares a `Node` of its own does not load a parser.
export const Node: object = Object.freeze({
  ELEMENT_NODE: 1,
  TEXT_NODE: 3,
  CDATA_SECTION_NODE: 4,
  PROCESSING_INSTRUCTION_NODE: 7,
  COMMENT_NODE: 8,
  DOCUMENT_NODE: 9,
  DOCUMENT_TYPE_NODE: 10,
  DOCUMENT_FRAGMENT_NODE: 11,
  [Symbol.hasInstance]: (value: unknown): boolean => Object(value)[Symbol.toStringTag] === "Node",
});
