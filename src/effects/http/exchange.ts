import type { Dispatcher } from "undici";
import { AnyrtError } from "../../base/errors.ts";
import { grouped } from "../../base/measure.ts";

/** Names are in lower case. */
export type HeaderList = [name: string, value: string][];

export interface Outgoing {
  url: URL;
  method: string;
  headers: HeaderList;
  body?: Uint8Array;
}

export interface Incoming {
  status: number;
  statusText: string;
  headers: HeaderList;
  body: Uint8Array;
}

/** A response with its body in the pieces that it came in. */
export type Arrived = Omit<Incoming, "body"> & { chunks: Uint8Array[] };

export interface Watch {
  signal: AbortSignal;
  maxBodyBytes: number;
  /** Called before the first byte of the request is written. */
  sending(): void;
  answered(status: number): void;
  /** May throw, to refuse the bytes. */
  received(bytes: number): void;
}

export function headerOf(headers: HeaderList, wanted: string): string | undefined {
  const values = headers.filter(([name]) => name === wanted).map(([, value]) => value);
  return values.length > 0 ? values.join(", ") : undefined;
}

export function bodyTooLarge(whose: "request" | "response", maxBytes: number): AnyrtError {
  const fix = whose === "request" ? "Send less at a time" : "Ask for less, or for a part with a Range header";
  const message = `The ${whose}'s body is larger than ${grouped(maxBytes)} bytes (network.maxBodyBytes). ${fix}.`;
  return new AnyrtError("too_large", message);
}

/** One request and its whole response. Once this has rejected, a request that was not yet sent never is. */
export function exchange(dispatcher: Dispatcher, outgoing: Outgoing, watch: Watch): Promise<Arrived> {
  const { url, method, headers, body } = outgoing;
  const { signal, maxBodyBytes } = watch;
  let abort = (): void => {};
  return new Promise<Arrived>((resolve, reject) => {
    signal.throwIfAborted();
    const chunks: Uint8Array[] = [];
    let size = 0;
    let head: Omit<Incoming, "body">;
    let started: Dispatcher.DispatchController | undefined;
    abort = (): void => {
      reject(signal.reason);
      started?.abort(signal.reason);
    };
    signal.addEventListener("abort", abort);
    const path = url.pathname + url.search;
    dispatcher.dispatch(
      { origin: url.origin, path, method, headers: headers.flat(), body },
      {
        onRequestStart(controller) {
          started = controller;
          if (signal.aborted) controller.abort(signal.reason);
          else watch.sending();
        },
        onResponseStart(controller, status, fields, statusText = "") {
          if (status < 200) return;
          head = { status, statusText, headers: listOf(fields) };
          watch.answered(status);
          const promised = method === "HEAD" || status === 304 ? 0 : Number(fields["content-length"]);
          if (promised > maxBodyBytes) controller.abort(bodyTooLarge("response", maxBodyBytes));
        },
        onResponseData(controller, chunk) {
          try {
            size += chunk.length;
            if (size > maxBodyBytes) throw bodyTooLarge("response", maxBodyBytes);
            watch.received(chunk.length);
            chunks.push(chunk);
          } catch (error) {
            controller.abort(error as Error);
          }
        },
        onResponseEnd: () => resolve({ ...head, chunks }),
        onResponseError: (_controller, error) => reject(error),
      },
    );
  }).finally(() => signal.removeEventListener("abort", abort));
}

function listOf(fields: Record<string, string | string[] | undefined>): HeaderList {
  return Object.entries(fields).flatMap(([name, values = []]) =>
    [values].flat().map((value): HeaderList[number] => [name, value]),
  );
}
