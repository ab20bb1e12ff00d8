// A call that waits until a customer has connected their own account.

import { encode } from "../../base/codec.ts";
import { AnyrtError } from "../../base/errors.ts";
import { type SignInTerms, WAITING, type Waiting } from "./declaration.ts";
import { type Waiter, waitFor } from "./waiting.ts";

export const SIGN_IN = "sign_in";

/**
 * Whether a write with an intent may be made again. A wait from before the intent was closed before it, so one that
 * is not closed is from a call that was turned away. Closing it stands for the second intent.
 */
export async function waitsSinceIntent({ run, n }: Waiter): Promise<boolean> {
  const wait = await run.journal.waits.find({ n, kind: SIGN_IN });
  return wait !== undefined && wait.state !== "closed";
}

/** Returns once the call may go on, and throws if the sign-in has failed. A call asks at most once. */
export async function awaitSignIn(waiter: Waiter, terms: SignInTerms): Promise<Waiting | undefined> {
  const waited = await waitFor(waiter, { n: waiter.n, kind: SIGN_IN }, async () => {
    if (!(await terms.isLacking())) return undefined;
    const { tool, input, expiryMs, ...signIn } = await terms.begin();
    return { tool, input: encode(input), signIn, dueAt: Date.now() + expiryMs };
  });
  if (waited.status === "due")
    throw new AnyrtError("expired", "Nobody signed in before the link expired, so this call was not made.");
  if (waited.status === "answered" && !waited.answer.approved) {
    const reason = waited.answer.reason || "The user declined to sign in.";
    throw new AnyrtError("refused", `This call was not made. ${reason}`);
  }
  return waited.status === "waiting" ? WAITING : undefined;
}

/** A credential can look sound until its service turns the call away. */
export async function signingInIfTurnedAway(
  waiter: Waiter,
  { begin }: SignInTerms,
  run: () => unknown,
): Promise<unknown> {
  try {
    return await run();
  } catch (error) {
    if (!(error instanceof AnyrtError) || error.code !== "not_connected") throw error;
  }
  if (await awaitSignIn(waiter, { isLacking: async () => true, begin })) return WAITING;
  throw new AnyrtError(
    "not_connected",
    "The service refused this call, although the user has just signed in.",
  );
}
