// The public types of deploys and releases, apart from the code so that they import nothing.

export interface DeployOptions {
  /** The folder that holds `programs/`, `skills/`, `agents/` and `README.md`. */
  source: string;
  /** The working space, or an overlay's alias. A new name becomes an overlay. */
  target: string;
  /** Validate and report, and write nothing. */
  dryRun?: boolean;
  /** Remove from the target what the source no longer has. */
  prune?: boolean;
  /** Only the chats and evals that ask for the release get it, until it is promoted. */
  stage?: boolean;
}

/** Things are named like `mailbox@v1`, `_soul`, `agents/billing` and `README.md`. */
export interface Changes {
  added: string[];
  updated: string[];
  unchanged: string[];
  removed: string[];
}

export interface DeployReport extends Changes {
  target: string;
  dryRun: boolean;
  /** The number of the release that has this content. Absent in a dry run. */
  release?: number;
  /** Files that were left out, things that another space shadows, and what an agent still needs. */
  warnings: string[];
}
