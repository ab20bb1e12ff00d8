import type { SyncContext } from "../runs/effects/declaration.ts";
import type { Secrets } from "../store/secrets.ts";

type Run = Pick<SyncContext, "space" | "scope">;

/** For a request that the owner declared: a tool's, an app's, or a model call. */
export function secretsOf(secrets: Secrets, { space, scope }: Run): Secrets {
  return secrets.of({ space, reach: scope.isConfined ? "keys" : "all" });
}

/** For a request that guest code makes up. An app's code is the owner's, and runs in a kernel of its own. */
export function secretsOfFetch(secrets: Secrets, run: Run): Secrets {
  const { space, scope } = run;
  return scope.isConfined && !scope.app ? secrets.of({ space, reach: "shared" }) : secretsOf(secrets, run);
}
