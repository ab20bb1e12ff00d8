// Part of the library's public face. Whatever is here stays, in every later release. Times are ISO text.

export type EdgeType = "relates_to" | "supports" | "contradicts" | "part_of" | "caused_by" | "derived_from";

export interface Memory {
  id: string;
  text: string;
  /** Such as "preference", "decision", "lesson", "fact" or "insight". */
  category: string;
  tags: string[];
  /** From 0 to 1, as are the next two. */
  confidence: number;
  importance: number;
  /** It falls while the memory goes unused, if `decay` is on. */
  salience: number;
  /** `to` is the id of a memory or of an object. */
  edges: { type: EdgeType; to: string }[];
  /** The turns that it came from. */
  sources: { chat: string; turn: string }[];
  /** Who made it: a person, a cell or a program, or one of two sweeps. */
  origin: "user" | "agent" | "extraction" | "reflection";
  /** What `evolution` adds, so that it is found by more words. */
  context?: string;
  keywords: string[];
  /** The id of the memory that corrects it. Such a one is kept, and not recalled. */
  supersededBy?: string;
  /** When it was last said: the time of its latest source, or else of its saving. */
  statedAt: string;
  createdAt: string;
  /** How often it was recalled before a turn. */
  uses: number;
  usedAt?: string;
}

export interface MemoryPage {
  memories: Memory[];
  /** Gets the next page, if there is one. */
  cursor?: string;
  /** Why a search could not go by meaning in full. */
  notice?: string;
}

export interface ChatImport {
  /** It is created, or added to. */
  chat: string;
  /** In order. One whose `id` the chat has already is skipped. The speaker "assistant" is the agent itself. */
  turns: { id: string | number; speaker: string; text: string; at: Date | string | number }[];
}

export interface ImportReport {
  added: number;
  skipped: number;
}
