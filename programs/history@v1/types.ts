export interface Turn {
  id: string;
  chat: string;
  /** Its place in the chat, from 1. */
  number: number;
  at: string;
  /** "user", "trigger", or who spoke in an imported turn. */
  speaker: string;
  text: string;
  answer?: string;
  /** With `full`: all that was said and run, in order. */
  steps?: { role: "user" | "assistant" | "cell" | "result"; text: string }[];
}

/** A summary of the turns numbered `first` to `last`, said between `from` and `to`. */
export interface Chunk {
  level: number;
  first: number;
  last: number;
  from: string;
  to: string;
  summary: string;
}

export interface Options {
  /** The default is this chat. */
  chat?: string;
  /** The last so many. The default is 10. */
  limit?: number;
}

export interface Settings {
  windowTokens: number;
  recallTokens: number;
  recallMemories: number;
  recallTurns: number;
  halfLifeDays: number;
  minSalience: number;
  /** The tools that the run's agent declares. */
  has: Record<"memory" | "recall" | "history", boolean>;
  isSubAgent: boolean;
  /** In a forked chat: the chats that are other versions of it. */
  versions?: string[];
}
