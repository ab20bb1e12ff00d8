// Takes the place of every effect that would leave the process, but a call of a model. It goes by the effect's declared
// cost and by no list, so a new kind of tool is held back too.

import { STATUS_CODES } from "node:http";
import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { lookup } from "mime-types";
import { decodeAsJson, encode } from "../../base/codec.ts";
import { AnyrtError } from "../../base/errors.ts";
import { requireHost } from "../../base/hosts.ts";
import { decodeWire } from "../../base/wire.ts";
import type { Effect, EffectContext } from "../../effects/effect.ts";
import { HostFiles } from "../../effects/files/host-files.ts";
import type { HttpClient } from "../../effects/http/client.ts";
import { fetchEffect } from "../../effects/http/fetch.ts";
import type { System } from "../../runtime.ts";
import { type Call, isCall, plainName } from "../cases/calls.ts";
import type { Answer, CaseFiles } from "../cases/case.ts";
import { bodyAsInput } from "../cases/recording.ts";

const MODEL_CALLS = ["llm.step", "llm.chat"];
/** It waits for a person, who is as far outside as a service. */
const FORM = "tools.widget";

export class StandIns {
  /** In the order in which they were made, with bound arguments and context values filled in. */
  readonly calls: Call[] = [];
  readonly unanswered: Call[] = [];
  private readonly answers: Answer[];
  private readonly files: CaseFiles;
  private readonly used = new Set<Answer>();

  constructor(answers: Answer[] = [], files: CaseFiles = new Map()) {
    this.answers = answers;
    this.files = files;
  }

  /** The effect keeps its checks of the input. It waits for no approval, since nothing that it does is real. */
  inPlaceOf(effect: Effect, system: System): Effect {
    const { name, cost } = effect;
    const unasked = { ...effect, approval: undefined, approvalsFirst: undefined, signIn: undefined };
    const isOutside = (cost === "outside" && !MODEL_CALLS.includes(name)) || name === FORM;
    const isAnswered = cost === "child" && this.answers.some(({ call }) => `tools.${call}` === name);
    const call = (input: unknown): Call => ({
      call: plainName(name),
      input: decodeAsJson(encode(input) ?? "null"),
    });
    if (isOutside || isAnswered) {
      const run = (input: unknown, context: EffectContext): unknown =>
        name === "http.fetch" ? this.fetch(input, context, system) : this.resultOf(call(input), context);
      return { ...unasked, afterIntent: undefined, run };
    }
    if (!name.startsWith("tools.")) return unasked;
    const complete: Effect["complete"] = async (given, run) => {
      const input = effect.complete ? await effect.complete(given, run) : given;
      this.calls.push(call(input));
      return input;
    };
    return { ...unasked, complete };
  }

  /** The most particular answer that fits counts. Several that are alike are given in turn, and the last from then on. */
  private answerTo(call: Call): Answer {
    this.calls.push(call);
    const [first] = this.answers
      .filter((each) => isCall(each, call))
      .sort((a, b) => detailOf(b) - detailOf(a));
    const alike = this.answers.filter(
      (each) => each.call === first?.call && isDeepStrictEqual(each.with, first.with),
    );
    const answer = alike.find((each) => !this.used.has(each)) ?? alike.at(-1);
    if (!answer) {
      this.unanswered.push(call);
      throw new AnyrtError("no_answer", `${call.call} cannot be reached from here, so nothing was sent.`);
    }
    this.used.add(answer);
    if (answer.error !== undefined) throw new AnyrtError(answer.code ?? "tool_failed", answer.error);
    return answer;
  }

  private resultOf(call: Call, { store, space, limits }: EffectContext): Promise<unknown> {
    return new HostFiles(store).keepAllIn(space, this.valueOf(this.answerTo(call)), limits.valueBytes);
  }

  private valueOf({ result }: Answer): unknown {
    return decodeWire(JSON.stringify(result), {
      fromBase64: (text) => new Uint8Array(Buffer.from(text, "base64")),
      fileFrom: (path) => fileOf(this.files, String(path)),
    });
  }

  /** Only the client is replaced, so bodies and files cross as they do live. */
  private fetch(input: unknown, context: EffectContext, { secrets, signIns, config }: System): unknown {
    const request: HttpClient["request"] = async ({ method, url, body, hosts }) => {
      if (hosts) requireHost(hosts, url);
      const sent = body && bodyAsInput(Buffer.from(body).toString());
      const answer = this.answerTo({
        call: `${method} ${url.href}`,
        ...(sent !== undefined && { input: sent }),
      });
      const { status = 200, headers = {} } = answer;
      const content = blobOf(this.valueOf(answer));
      const given = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]);
      return {
        ...{
          status,
          statusText: STATUS_CODES[status] ?? "",
          url: url.href,
          origin: url.origin,
          redirected: false,
        },
        headers: Object.entries({ "content-type": content.type, ...Object.fromEntries(given) }),
        body: new Uint8Array(await content.arrayBuffer()),
      };
    };
    const effect = fetchEffect({ request }, secrets, signIns, config.network);
    return "run" in effect && effect.run(input, context);
  }
}

/** Else the answer for a list's first page would also be given for its second, whose query only has one field more. */
function detailOf({ call, with: part }: Answer): number {
  return call.replaceAll("*", "").length + (JSON.stringify(part)?.length ?? 0);
}

export function fileOf(files: CaseFiles, path: string): File {
  const name = posix.basename(path.replaceAll("\\", "/"));
  return new File([files.get(path) as Uint8Array<ArrayBuffer>], name, { type: lookup(name) || "" });
}

function blobOf(value: unknown = ""): Blob {
  if (value instanceof Blob) return value;
  if (value instanceof Uint8Array)
    return new Blob([Buffer.from(value)], { type: "application/octet-stream" });
  if (typeof value !== "string") return new Blob([JSON.stringify(value)], { type: "application/json" });
  return new Blob([value], {
    type: `text/${/^\s*<(!doctype )?html/i.test(value) ? "html" : "plain"}; charset=utf-8`,
  });
}
