// Who may do what. An operation says what it needs, and every such decision is made here, for the library and the server.

import { findBinding } from "../agents/binding.ts";
import type { Context } from "../agents/context.ts";
import { type Principal, principalOf } from "../agents/scope.ts";
import { AnyrtError } from "../base/errors.ts";
import type { Limits } from "../base/limits.ts";
import { grouped } from "../base/measure.ts";
import { shown } from "../base/strict.ts";
import { WORKING_SPACE } from "../catalog/entries.ts";
import { findRun, type RunRow, unknownRun } from "../runs/table.ts";
import { findWait, HOOK, unknownInterrupt, type WaitRow, waitOf } from "../runs/waiting/waits.ts";
import { findSpace } from "../spaces/spaces.ts";
import { ensureWorkingSpace } from "../spaces/working.ts";
import type { Db } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import { tokenIdOf } from "../store/tokens.ts";
import { OWNER, ownerToken, SCOPES, type Scope, type TokenSummary } from "./tokens.ts";

/** Begins the name of a kernel that is lent with an agent's authority. */
export const AGENT_KERNEL = "mcp-agent:";

/** What a person in a chat may answer. A webhook's result is not theirs to make up. */
const KINDS_IN_CHATS = ["approval", "form", "client", "sign_in"];

export interface Needs {
  /**
   * The token's least scope. What needs only "read" must write nothing. "owner" is an admin's token that is bound to no
   * working space, and is for what concerns the whole home.
   */
  access: Scope | "owner";
  /** A token that is bound to an agent may call it. An operation must then run no code of the caller's, and have a view in `chat-view.ts`. */
  isForChats?: boolean;
}

export interface Caller {
  token: TokenSummary;
  isOwner: boolean;
  /** The working space: the token's, else the one that was asked for, else "home". */
  space: string;
  /** The one working space whose runs the caller may see. Absent: it sees those of all. */
  only: string | undefined;
  /** A caller that acts for one customer cannot speak for a service. */
  isCustomer: boolean;
  /** Its runs are confined. */
  isConfined: boolean;
  /** It may answer the approvals that are for staff. */
  isStaff: boolean;
}

/** The library acts as the owner. With `only`, it does so for the customer of that working space. */
export function libraryCaller(only?: string, isConfined = false): Caller {
  const isCustomer = only !== undefined;
  const space = only ?? WORKING_SPACE;
  return { token: ownerToken(), isOwner: true, space, only, isCustomer, isConfined, isStaff: true };
}

/** For the scope of each run and trigger that the caller starts. */
export function principalFor({ isConfined, token }: Caller): Principal {
  const { name, workspace, createdAt } = token;
  const tokenId = name === OWNER ? undefined : tokenIdOf(name, Date.parse(createdAt));
  return principalOf({ isConfined, token: workspace === undefined ? undefined : name, tokenId });
}

/** `asked` is the working space that the request names. */
export async function admit(
  store: Store,
  token: TokenSummary,
  needs: Needs,
  asked?: string,
): Promise<Caller> {
  checkToken(token, needs);
  const isCustomer = token.workspace !== undefined;
  const only = token.workspace ?? asked;
  if (asked !== undefined && asked !== only)
    throw forbidden(`This token reaches only the working space "${only}".`);
  if (only !== undefined) {
    // Neither reading nor a token that has outlived its working space makes one.
    if (needs.access !== "read" && !isCustomer) await ensureWorkingSpace(store, only);
    else if ((await findSpace(store.db, only))?.role !== "working")
      throw new AnyrtError("unknown_workspace", `No working space ${shown(only)}. Its first run makes it.`);
  }
  const isOwner = token.scope === "admin" && !isCustomer;
  const isStaff = !isCustomer || token.staff === true;
  return { token, isOwner, space: only ?? WORKING_SPACE, only, isCustomer, isConfined: isCustomer, isStaff };
}

function checkToken({ scope, workspace, agent }: TokenSummary, { access, isForChats }: Needs): void {
  const needed = access === "owner" ? "admin" : access;
  if (SCOPES.indexOf(scope) < SCOPES.indexOf(needed))
    throw forbidden(`This needs a token with the scope "${needed}", and this one has "${scope}".`);
  if (access === "owner" && workspace !== undefined) {
    throw forbidden(
      `This concerns the whole home, and the token is bound to "${workspace}". Use one that is not bound.`,
    );
  }
  if (agent !== undefined && !isForChats) throw forbidden(`This token is only for chats with ${agent}.`);
}

export function requireStaff({ isStaff }: Caller): void {
  if (!isStaff) throw forbidden("This is for staff. The owner can make a token with --staff.");
}

export function requireAllSpaces({ only }: Caller): void {
  if (only === undefined) return;
  throw forbidden("This covers every working space. Name none, and use no token that is bound to one.");
}

/** Another working space's run is answered as one that does not exist. So is a child, to an agent's token. */
export async function ownRun(db: Db, caller: Caller, id: string): Promise<RunRow> {
  const row = await findRun(db, id);
  if (row && maySee(caller, row)) return row;
  throw unknownRun(id);
}

function maySee({ only, token }: Caller, row: RunRow): boolean {
  return (only === undefined || row.space === only) && (token.agent === undefined || row.parent_id === null);
}

export function mayAnswer({ token }: Caller, { kind }: { kind: string }): boolean {
  return token.agent === undefined || KINDS_IN_CHATS.includes(kind);
}

/** The wait behind an interrupt, if the caller may give it this answer. */
export async function ownWait(
  db: Db,
  caller: Caller,
  { id, approved }: { id: string; approved?: boolean },
): Promise<WaitRow> {
  const wait = await findWait(db, id);
  const root = wait && (await findRun(db, wait.root_id));
  if (!wait || !root || !maySee(caller, root) || !mayAnswer(caller, wait)) throw unknownInterrupt(id);
  if (waitOf(wait).audience === "staff" && !caller.isStaff)
    throw forbidden(
      `Interrupt ${id} waits for staff, and this token cannot answer it. You can cancel its run.`,
    );
  if (wait.kind === HOOK && approved && caller.isCustomer)
    throw forbidden(`Interrupt ${id} waits for a service's callback. You can only refuse it.`);
  return wait;
}

/** Anyone may tighten a limit, and only the owner may loosen one. */
export function allowedLimits(
  { isOwner }: Caller,
  configured: Limits,
  given: Partial<Limits> = {},
): Partial<Limits> {
  for (const [key, value] of Object.entries(isOwner ? {} : given)) {
    const max = configured[key as keyof Limits];
    if (value > max) throw forbidden(`This token may set ${key} to at most ${grouped(max)}.`);
  }
  return given;
}

/** The agent and the context of a chat or a trigger. A bound token has its own, and gives only what it was left to give. */
export function allowedBinding(
  { token }: Caller,
  { agent_id, agent = agent_id, context }: { agent?: string; agent_id?: string; context?: Context },
): { agent?: string; context: Context } {
  if (agent_id !== undefined && agent_id !== agent)
    throw new AnyrtError("invalid_argument", "agent and agent_id name different agents. Give one of them.");
  if (token.workspace === undefined) return { agent, context: context ?? {} };
  if ((agent ?? token.agent) !== token.agent) {
    const fix = `For ${agent}, the owner can make one with --agent.`;
    throw forbidden(`This token is for ${token.agent ?? "the default agent"}, and no other agent. ${fix}`);
  }
  const { context: fixed = {}, openContext = [] } = token;
  for (const [name, value] of Object.entries(context ?? {})) {
    if (openContext.includes(name) || fixed[name] === value) continue;
    if (Object.hasOwn(fixed, name))
      throw forbidden(`This token fixes the context variable "${name}". Leave it out.`);
    const fix = "Leave it out, or have the owner make a token with --open-context.";
    throw forbidden(`This token may not give the context variable "${name}". ${fix}`);
  }
  return { agent: token.agent, context: { ...context, ...fixed } };
}

/** What is put into an agent's chat steers that agent, so a token that is bound to a working space alone may not. */
export async function checkHistory(db: Db, { token, space }: Caller, chat: string): Promise<void> {
  if (token.workspace === undefined || !(await findBinding(db, { space, name: chat }))?.agent) return;
  throw forbidden(`The chat ${shown(chat)} is with an agent that this token is not for. Use another.`);
}

/** A bound token renames and deletes only the chats that it could go on in. Staff's do so for their whole space. */
export async function checkOwnChat(db: Db, { token, space, isStaff }: Caller, chat: string): Promise<void> {
  const binding = isStaff ? undefined : await findBinding(db, { space, name: chat });
  if (!binding) return;
  const isOther = Object.entries(token.context ?? {}).some(
    ([name, value]) => binding.context[name] !== value,
  );
  if (binding.agent !== token.agent || isOther)
    throw forbidden(`The chat ${shown(chat)} has another agent or context than this token is for.`);
}

/** Code that is left in a chat's kernel runs in its later turns, as whichever agent the chat has by then. */
export async function checkKernel(
  db: Db,
  { token, space }: Caller,
  kernel: string | undefined,
): Promise<void> {
  if (token.workspace === undefined) return;
  if (kernel?.startsWith(AGENT_KERNEL))
    throw forbidden(`The kernels whose names begin with "${AGENT_KERNEL}" are agents' own. Use another.`);
  if (!kernel?.startsWith("chat:")) return;
  const binding = await findBinding(db, { space, name: kernel.slice("chat:".length) });
  if (binding && binding.agent === undefined) return;
  throw forbidden(
    `This token may use the kernel of a chat only if that chat is with the default agent. Use another.`,
  );
}

/** A turn's own model speaks for the owner: the owner's key goes with it, to whatever address is given. */
export function checkModel(
  { isOwner }: Caller,
  given: { model?: string; baseUrl?: string; contextWindow?: number; staged?: string },
): void {
  if (!isOwner && given.staged !== undefined)
    throw forbidden("Only an admin's token that is bound to no working space may try a staged release.");
  if (isOwner || (given.model ?? given.baseUrl ?? given.contextWindow) === undefined) return;
  throw forbidden(
    "Only an admin's token that is bound to no working space may set model, baseUrl or contextWindow.",
  );
}

function forbidden(message: string): AnyrtError {
  return new AnyrtError("forbidden", message);
}
