import type { TurnEvent } from "../../agents/turn-events.ts";
import type { ResumeOptions } from "../../api/portable/link.ts";
import { grouped } from "../../base/measure.ts";
import type { ProgressBar, StatusLine } from "../../effects/activity/stored.ts";
import type { Io } from "../io.ts";
import { Screen } from "../terminal/screen.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const SPIN_MS = 120;
const BAR_CHARS = 20;
const MAX_DRAWN_BARS = 8;
/** Where nothing can be drawn again, a bar gets a new line this often at most. */
const LOG_EVERY_MS = 5000;

/** Draws progress bars, the status line and what is being waited for. A pipe gets plain lines. */
export class ActivityView {
  private readonly screen: Screen;
  private readonly bars = new Map<string, ProgressBar & { runId: string; loggedAt: number }>();
  private status: StatusLine | undefined;
  private doing = "";
  private spins = 0;
  private spinner: NodeJS.Timeout | undefined;

  constructor(screen: Screen) {
    this.screen = screen;
  }

  show(event: TurnEvent): void {
    if (event.type === "progress") this.progress(event);
    else if (event.type === "status") {
      if (!this.screen.isLive && event.line && event.line !== this.status?.line) this.screen.log(event.line);
      this.status = event;
    } else if (event.type === "cell_end" && event.status === "error") {
      for (const [key, { runId }] of this.bars) if (runId === event.cellRunId) this.bars.delete(key);
    } else return;
    this.draw();
  }

  /** Shown beside the spinner while there is no status. */
  setDoing(doing: string): void {
    if (doing === this.doing) return;
    this.doing = doing;
    this.draw();
  }

  clear(): void {
    this.bars.clear();
    [this.status, this.doing] = [undefined, ""];
    this.draw();
  }

  private progress(bar: ProgressBar & { runId: string }): void {
    const key = `${bar.space} ${bar.job}`;
    const loggedAt = this.bars.get(key)?.loggedAt ?? 0;
    const isDue = !this.screen.isLive && Date.now() - loggedAt >= LOG_EVERY_MS;
    if (bar.state === "running") this.bars.set(key, { ...bar, loggedAt: isDue ? Date.now() : loggedAt });
    else this.bars.delete(key);

    const name = bar.label || bar.job;
    if (bar.state === "failed") {
      this.screen.log(`${name}: failed at ${countOf(bar)}${bar.error ? `: ${bar.error}` : ""}`, "red");
    } else if (!this.screen.isLive && bar.state === "done") this.screen.log(`${name}: done`);
    else if (isDue) this.screen.log(`${name}: ${countOf(bar)}`);
  }

  private draw(): void {
    if (!this.screen.isLive) return;
    const lines = [...this.bars.values()].slice(0, MAX_DRAWN_BARS).map((bar) => this.lineOf(bar));
    if (this.bars.size > MAX_DRAWN_BARS) lines.push(`and ${this.bars.size - MAX_DRAWN_BARS} more`);
    const status = this.status && Date.parse(this.status.expiresAt) > Date.now() ? this.status.line : "";
    if (status || this.doing) lines.push(`${SPINNER[this.spins % SPINNER.length]} ${status || this.doing}`);
    this.screen.show({ activity: lines.map((line) => this.screen.styled(line, "dim")) });

    if (lines.length > 0) this.spinner ??= setInterval(() => this.spin(), SPIN_MS).unref();
    else {
      clearInterval(this.spinner);
      this.spinner = undefined;
    }
  }

  private spin(): void {
    this.spins += 1;
    this.draw();
  }

  private lineOf(bar: ProgressBar): string {
    const { done, total, label, job } = bar;
    const isFull = (cell: number): boolean =>
      total === undefined
        ? (cell - (this.spins % BAR_CHARS) + BAR_CHARS) % BAR_CHARS < 3
        : (cell + 1) * total <= done * BAR_CHARS;
    const cells = Array.from({ length: BAR_CHARS }, (_, cell) => (isFull(cell) ? "█" : "░"));
    return `${cells.join("")} ${countOf(bar)}  ${label || job}`;
  }
}

/** Shows the bars and the status of a cell or a program for as long as `run` takes. */
export async function withActivity<Result>(
  io: Io,
  run: (listeners: ResumeOptions) => Promise<Result>,
): Promise<Result> {
  const view = new ActivityView(new Screen(io));
  try {
    return await run({ signal: io.stopSignal(), onEvent: (event) => view.show(event) });
  } finally {
    view.clear();
  }
}

function countOf({ done, total }: ProgressBar): string {
  return (total === undefined ? [done] : [done, total]).map((count) => grouped(Math.floor(count))).join("/");
}
