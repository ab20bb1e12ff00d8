import type { TurnValue } from "../../agents/turn.ts";
import type { TurnEvent } from "../../agents/turn-events.ts";
import { cutMiddle, grouped } from "../../base/measure.ts";
import type { Usage } from "../../effects/llm/messages.ts";
import type { RunResult } from "../../runs/results/result.ts";
import type { Output } from "../output.ts";
import { Screen, type Style } from "../terminal/screen.ts";
import { indented } from "../text.ts";
import { ActivityView } from "./activity.ts";

const MAX_SHOWN_CHARS = 1500;

const STOPS: Record<TurnValue["stop"], string> = {
  end: "",
  step_limit: "The turn reached its limit of steps (turn.steps in anyrt.yaml).",
  token_limit: "The turn reached its limit of tokens (turn.tokens in anyrt.yaml).",
  fuel_limit: "The turn reached its limit of fuel (turn.fuel in anyrt.yaml).",
  time_limit: "The turn reached its limit of time (turn.timeoutMs in anyrt.yaml).",
  length: "The answer is cut off at the model's output limit.",
  no_output: "The agent did not call finish, so there is no output.",
  refused: "The model refused.",
};

const DOING: Partial<Record<TurnEvent["type"], string>> = {
  turn_start: "Thinking",
  reasoning: "Thinking",
  cell_start: "Running",
  interrupt_end: "Running",
  cell_end: "Thinking",
  text: "Writing",
};

const PLAN_MARKS = { pending: "[ ]", in_progress: "[>]", completed: "[x]", failed: "[!]" } as const;

export function tokensText({ inputTokens, outputTokens, cachedTokens }: Usage): string {
  const cached = cachedTokens > 0 ? ` (${grouped(cachedTokens)} cached)` : "";
  return `${grouped(inputTokens)} tokens in${cached}, ${grouped(outputTokens)} out`;
}

/** Draws a turn's events. A terminal gets text as it comes; a pipe gets the answer alone, at the end. */
export class TurnView {
  /** The turn's so far. */
  usage: Usage | undefined;
  private readonly output: Output;
  private readonly screen: Screen;
  private readonly activity: ActivityView | undefined;
  private readonly streams: boolean;
  /** What the model has said since its last cell. */
  private said = "";
  /** The last line of that, if it has not ended. */
  private openLine = "";
  private openCall: string | undefined;

  constructor(output: Output, options: { quiet?: boolean; screen?: Screen } = {}) {
    const { quiet = false, screen = new Screen(output.io) } = options;
    this.output = output;
    this.screen = screen;
    this.activity = quiet ? undefined : new ActivityView(screen);
    this.streams = !output.json && output.io.stdout.isTTY === true;
  }

  show(event: TurnEvent): void {
    const doing = DOING[event.type];
    if (doing) this.activity?.setDoing(doing);
    this.activity?.show(event);
    if (event.type === "text") {
      this.say(event.delta);
    } else if (event.type === "step_end") {
      this.usage = event.usage;
      // Only a reply that was cut off is continued on the same line.
      if (event.stop !== "length") this.endLine();
    } else if (event.type === "retry") {
      this.progress(`${event.reason} Trying again in ${Math.ceil(event.delayMs / 1000)} s.`, "red");
    } else if (event.type === "cell_start") {
      // A cell that was suspended starts again when it goes on.
      if (event.callId !== this.openCall)
        this.progress(indented(cutMiddle(event.code.trim(), MAX_SHOWN_CHARS), "> "), "cyan");
      this.openCall = event.callId;
    } else if (event.type === "plan") {
      this.progress(
        event.steps.map(({ status, title }) => `${PLAN_MARKS[status]} ${title}`).join("\n"),
        "plain",
      );
    } else if (event.type === "cell_end") {
      this.openCall = undefined;
      const style = event.status === "ok" ? "dim" : "red";
      this.progress(indented(cutMiddle(event.digest, MAX_SHOWN_CHARS), "  "), style);
    }
  }

  /** Nothing runs now, so nothing should seem to. */
  pause(): void {
    this.endLine();
    this.activity?.clear();
  }

  end(result: RunResult): void {
    const wasStreamed = this.streams ? this.said : "";
    this.pause();
    this.said = "";
    if (result.status === "suspended") this.screen.log(result.digest);
    else if (result.status === "ok")
      this.answer(result.value as unknown as TurnValue, result.runId, wasStreamed);
    else {
      this.screen.log(result.error.message, "red");
      const spent = this.usage ? `${tokensText(this.usage)}. ` : "";
      this.screen.log(`${spent}Trace: anyrt trace show ${result.runId}`, "dim");
    }
  }

  private answer({ text, stop, steps, usage, chat }: TurnValue, runId: string, wasStreamed: string): void {
    this.usage = usage;
    if (!this.output.json && !wasStreamed.includes(text)) this.screen.above(() => this.output.print(text));
    if (STOPS[stop]) this.screen.log(STOPS[stop]);
    const spent = `${steps} ${steps === 1 ? "step" : "steps"}, ${tokensText(usage)}`;
    this.progress(`${spent}. Chat: ${chat}. Trace: ${runId}`, "dim");
  }

  private say(text: string): void {
    this.said += text;
    const whole = text.lastIndexOf("\n") + 1;
    const lines = whole > 0 ? this.openLine + text.slice(0, whole) : "";
    this.openLine = (whole > 0 ? "" : this.openLine) + text.slice(whole);
    if (this.streams && this.screen.isLive) {
      // A line is printed only when it is whole, so that the terminal wraps it and it can be copied as one.
      if (lines) this.screen.above(() => this.output.write(lines));
      this.screen.show({ open: this.screen.styled(this.openLine, "plain") });
    } else if (this.streams) this.output.write(text);
  }

  private endLine(): void {
    if (this.openLine) this.say("\n");
  }

  private progress(text: string, style: Style): void {
    this.endLine();
    if (this.activity && !this.streams && this.said.trim()) this.screen.log(this.said.trim());
    this.said = "";
    if (this.activity) this.screen.log(text, style);
  }
}
