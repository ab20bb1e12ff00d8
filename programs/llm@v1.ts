/**
 * Ask a language model from a cell: judge, extract, classify or summarise.
 *
 * The model sees only what you pass it. Its tokens count against this turn's limit.
 */
export const __any_tool__ = true;

/** What a provider attached to a part, such as a signature. Pass it back unchanged. */
type Metadata = Record<string, Record<string, unknown>>;

export type Part =
  | { type: "text"; text: string; note?: boolean; key?: string; metadata?: Metadata }
  | { type: "reasoning"; text: string; metadata?: Metadata }
  /** An image, a PDF or a text. */
  | { type: "file"; file: Blob; metadata?: Metadata }
  | {
      type: "tool_call";
      id: string;
      name: string;
      input: Record<string, unknown>;
      /** The arguments as the model wrote them, when they are not a JSON object. */
      invalidInput?: string;
      metadata?: Metadata;
    }
  | { type: "tool_result"; id: string; text: string; isError?: boolean; files?: Blob[] };

export interface Message {
  role: "user" | "assistant" | "tool";
  parts: Part[];
  /** Set on a reply, to say which model its signatures are good for. */
  origin?: { model: string; prefix: string };
}

/** A message of text alone. */
export interface PlainMessage {
  role: "system" | "user" | "assistant";
  content: string;
}

export interface Usage {
  inputTokens: number;
  outputTokens: number;
  cachedTokens: number;
}

export interface Reply extends Message {
  text: string;
  stop: "end" | "tool_calls" | "length" | "refused" | "malformed_call" | "other";
  usage: Usage;
  /** With `schema`: the validated data. */
  data?: unknown;
}

export interface ChatOptions {
  system?: string;
  /** "classify" is the cheap one. The default is "codegen", or "vision" for messages with a file. */
  tier?: "codegen" | "classify" | "vision";
  /** Tools that the model may call. Nothing runs them: answer each call with a `tool_result` part. */
  tools?: { name: string; description?: string; inputSchema: object }[];
  /** A JSON Schema for the answer. */
  schema?: object;
  maxTokens?: number;
}

/**
 * Get one reply: read its `text`, or pass a JSON `schema` and read its `data`.
 *
 * A string is one user message. To go on with a conversation, add the reply to `messages` as it is.
 * Errors have a `code`, such as `context_overflow`, `invalid_reply`, `rate_limited` or `token_limit`.
 * @span getter
 */
export async function chat(
  messages: string | (Message | PlainMessage)[],
  options: ChatOptions = {},
): Promise<Reply> {
  const given = typeof messages === "string" ? [{ role: "user", content: messages } as const] : messages;
  if (!Array.isArray(given) || !given.every(isMessage)) {
    const message =
      'Pass a string first, or a list of messages such as [{ role: "user", content: "Is this spam? ..." }]. ' +
      "A message has a string as its `content`, or has `parts`. A system message has `content`.";
    throw Object.assign(new TypeError(message), { code: "invalid_argument" });
  }
  const instructions = given.flatMap((message) => (message.role === "system" ? [message.content] : []));
  const system = [options.system ?? "", ...instructions].join("\n\n").trim();
  const hasFile = given.some(
    (message) => "parts" in message && message.parts.some((part) => part?.type === "file"),
  );
  return effect<Reply>("llm.chat", {
    ...options,
    tier: options.tier ?? (hasFile ? "vision" : undefined),
    system: system || undefined,
    messages: given.filter(({ role }) => role !== "system").map(withParts),
  });
}

/**
 * Ask about an image or a PDF. Returns the answer's text, or with `schema` its data.
 *
 * It takes PNG, JPEG, GIF, WebP, PDF and UTF-8 text, one file or several, up to 20 MiB together.
 * @span getter
 */
export async function read<Answer = string>(
  file: Blob | Blob[],
  prompt: string,
  options: Omit<ChatOptions, "tools"> = {},
): Promise<Answer> {
  const files = [file].flat();
  if (files.length === 0 || !files.every((each) => each instanceof Blob) || typeof prompt !== "string") {
    const message =
      'Pass a File and a question, as in read(await response.file(), "What is the total?"). ' +
      'For bytes, pass new File([bytes], "name").';
    throw Object.assign(new TypeError(message), { code: "invalid_argument" });
  }
  const parts = files.map((each): Part => ({ type: "file", file: each }));
  const { text, data, stop } = await chat(
    [{ role: "user", parts: [...parts, { type: "text", text: prompt }] }],
    options,
  );
  if (stop === "length" || stop === "refused") {
    const message =
      stop === "length"
        ? "The answer was cut off; the error's `text` has its start. Raise maxTokens, or ask for less."
        : "The model declined to answer.";
    throw Object.assign(new Error(message), { code: "invalid_reply", text });
  }
  return (options.schema ? data : text) as Answer;
}

function isMessage(given: unknown): boolean {
  const { role, content, parts } = Object(given) as Partial<PlainMessage> & { parts?: unknown };
  return content === undefined ? role !== "system" && Array.isArray(parts) : typeof content === "string";
}

function withParts(message: Message | PlainMessage): object {
  if ("parts" in message) return { role: message.role, parts: message.parts, origin: message.origin };
  return { role: message.role, parts: [{ type: "text", text: message.content }] };
}
