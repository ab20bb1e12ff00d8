import { pause } from "../api/portable/timing.ts";
import { ApiError } from "./error.ts";

const FIRST_PAUSE_MS = 100;
const MAX_PAUSE_MS = 2000;
/** The server, or a proxy in front of it, will be back. */
const PASSING = [502, 503, 504];
/** Refused at once when a run is asked for, and waited out once it is under way. */
export const TOO_MANY = 429;

export interface ClientOptions {
  /** As in "http://127.0.0.1:7411". It may have a path, for a server behind a proxy. */
  url: string;
  token: string;
  /** The working space. Absent: the token's own, else "home". */
  workspace?: string;
  /** For how long to try again when a server that has answered before is away. Absent: 60,000. */
  reconnectMs?: number;
  fetch?: typeof fetch;
}

export interface Sending {
  query?: object;
  json?: unknown;
  body?: Blob;
  headers?: Record<string, string>;
  signal?: AbortSignal;
  /** More statuses that are worth another try. */
  alsoOn?: number[];
}

export class Transport {
  private readonly options: ClientOptions;
  private readonly base: string;
  private hasAnswered = false;

  constructor(options: ClientOptions) {
    const { url, token } = options;
    if (!/^https?:\/\/[^\s?#@]+$/i.test(url) || !URL.canParse(url)) {
      throw new ApiError(
        "invalid_argument",
        "The server's URL must be like http://127.0.0.1:7411, with no query or password.",
      );
    }
    if (typeof token !== "string" || !/^[ -~]+$/.test(token.trim())) {
      throw new ApiError(
        "invalid_argument",
        'The token must be ASCII on one line. "anyrt tokens create" makes one.',
      );
    }
    this.options = options;
    this.base = url.replace(/\/+$/, "");
  }

  /** The JSON of the reply. It is tried again only where that is harmless: a GET, or a request with a key. */
  json<Reply>(method: string, route: string, sending: Sending = {}): Promise<Reply> {
    const attempt = (): Promise<Reply> => this.jsonOnce(method, route, sending);
    const isHarmless = method === "GET" || sending.headers?.["Idempotency-Key"] !== undefined;
    return isHarmless ? this.retrying(attempt, sending.signal, sending.alsoOn) : attempt();
  }

  async jsonOnce<Reply>(method: string, route: string, sending: Sending): Promise<Reply> {
    const response = await this.send(method, route, sending);
    const text = await response.text().catch((cause: unknown) => this.lost(cause, sending.signal));
    try {
      return (response.status === 204 ? undefined : JSON.parse(text)) as Reply;
    } catch {
      throw this.stranger(response.status);
    }
  }

  blob(route: string): Promise<Blob> {
    return this.retrying(async () =>
      (await this.send("GET", route)).blob().catch((cause: unknown) => this.lost(cause)),
    );
  }

  /** One attempt. It rejects unless the status is a success. */
  async send(
    method: string,
    route: string,
    { query = {}, json, body, headers, signal }: Sending = {},
  ): Promise<Response> {
    const { token, workspace, fetch: given = fetch } = this.options;
    const url = new URL(this.base + route);
    for (const [key, value] of Object.entries({ workspace, ...query })) {
      if (value !== undefined) url.searchParams.set(key, String(value));
    }
    const type: Record<string, string> = json === undefined ? {} : { "Content-Type": "application/json" };
    const response = await given(url, {
      method,
      headers: { Authorization: `Bearer ${token.trim()}`, ...type, ...headers },
      body: body ?? JSON.stringify(json),
      signal,
    }).catch((cause: unknown) => this.lost(cause, signal));
    this.hasAnswered = true;
    if (response.ok) return response;
    const { status } = response;
    const { error } = ((await response.json().catch(() => null)) ?? {}) as { error?: Partial<ApiError> };
    if (!error?.code || !error.message) throw this.stranger(status);
    throw new ApiError(error.code, error.message, { status, faults: error.faults, fields: error.fields });
  }

  async retrying<Result>(
    attempt: () => Promise<Result>,
    signal?: AbortSignal,
    alsoOn: number[] = [],
  ): Promise<Result> {
    const { reconnectMs = 60_000 } = this.options;
    let giveUpAt: number | undefined;
    for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, MAX_PAUSE_MS)) {
      try {
        return await attempt();
      } catch (error) {
        giveUpAt ??= Date.now() + reconnectMs;
        const willPass =
          error instanceof ApiError &&
          (error.code === "unreachable" || [...PASSING, ...alsoOn].includes(error.status ?? 0));
        if (!willPass || !this.hasAnswered || Date.now() >= giveUpAt) throw error;
      }
      await pause(pauseMs, signal);
    }
  }

  private lost(cause: unknown, signal?: AbortSignal): never {
    signal?.throwIfAborted();
    const { message } = ((cause as Error).cause ?? cause) as Error;
    const text = `Cannot reach ${this.base}: ${message || "no connection"}. Is "anyrt serve" running there?`;
    throw new ApiError("unreachable", text, { cause });
  }

  private stranger(status: number): ApiError {
    const message = `${this.base} answered with the status ${status}, and not as anyrt does. Check the URL.`;
    return new ApiError("invalid_reply", message, { status });
  }
}
