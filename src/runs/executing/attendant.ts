import type { Tx } from "../../store/schema.ts";
import type { RunEvent } from "../request.ts";
import type { RunError } from "../results/result.ts";
import type { StoredRun } from "../table.ts";

/** Does on the host what a run that is stopped cannot do for itself. */
export interface Attendant {
  /** Hears the events of the live run and of its children. */
  hear(event: RunEvent): void;
  /** Shares the transaction of the run's end. Its children have ended, and its working space is locked. */
  ended(tx: Tx, error: RunError | undefined): Promise<void>;
}

/** Asked each time that a run starts or goes on in this process. */
export type Attend = (run: StoredRun) => Attendant | undefined;
