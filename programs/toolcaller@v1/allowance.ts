// The turn's fuel and time. The host stops a turn at either limit, so the end of each is held back for the wrap-up.

const FUEL_SHARE = 0.1;
const MAX_FUEL_SHARE = 500_000_000;
/** The request to wrap up costs what a step does, and more for the results that came since. */
const STEPS_HELD_BACK = 3;
const TIME_SHARE = 0.25;
const MAX_TIME_SHARE_MS = 120_000;
/** Of the time that is held back: what it takes to store the answer and end the turn. */
const ENDING_SHARE = 0.25;
/** With less to spare than this share of what is held back, nothing is worth starting. */
const SCRAP_SHARE = 0.05;

export interface Amounts {
  fuel: number;
  timeoutMs: number;
}

export interface Standing {
  limits: Amounts;
  left: Amounts;
}

export class Allowance {
  #limits: Amounts = { fuel: 0, timeoutMs: 0 };
  #left: Amounts = { fuel: 0, timeoutMs: 0 };
  #costliestStepFuel: number = 0;

  /** Asks the host what is left. */
  async look({ isAfterStep = false }: { isAfterStep?: boolean } = {}): Promise<void> {
    this.update(await effect<Standing>("chat.allowance"), isAfterStep);
  }

  /** All that was burnt since the last update counts as a step's, if one came between. */
  update({ limits, left }: Standing, isAfterStep: boolean): void {
    if (isAfterStep) this.#costliestStepFuel = Math.max(this.#costliestStepFuel, this.#left.fuel - left.fuel);
    this.#limits = limits;
    this.#left = left;
  }

  /** The most that the next cell or model call may use. */
  get spare(): Amounts {
    const { fuel, timeoutMs } = this.#heldBack;
    return { fuel: this.#left.fuel - fuel, timeoutMs: this.#left.timeoutMs - timeoutMs };
  }

  get reached(): "fuel_limit" | "time_limit" | undefined {
    const isSpent = (what: keyof Amounts): boolean => this.spare[what] <= this.#heldBack[what] * SCRAP_SHARE;
    if (isSpent("fuel")) return "fuel_limit";
    return isSpent("timeoutMs") ? "time_limit" : undefined;
  }

  /** How long the request to wrap up may take. */
  get wrapUpMs(): number {
    return Math.max(1, Math.floor(this.#left.timeoutMs - this.#heldBack.timeoutMs * ENDING_SHARE));
  }

  get limits(): Amounts {
    return this.#limits;
  }

  get #heldBack(): Amounts {
    const { fuel, timeoutMs } = this.#limits;
    const share = Math.ceil(Math.min(fuel * FUEL_SHARE, MAX_FUEL_SHARE));
    return {
      fuel: Math.max(share, STEPS_HELD_BACK * this.#costliestStepFuel),
      timeoutMs: Math.ceil(Math.min(timeoutMs * TIME_SHARE, MAX_TIME_SHARE_MS)),
    };
  }
}
