// Finds the spaces that a command names. Without `--space`, it works in "home", or in its token's own working space.

import type { Api } from "../api/portable/api.ts";
import type { Outputs } from "../api/portable/generated.ts";
import type { Workspace } from "../api/runtime.ts";
import { AnyrtError } from "../base/errors.ts";
import { choices, shown } from "../base/strict.ts";
import { WORKING_SPACE } from "../catalog/entries.ts";
import type { Invocation } from "./invocation.ts";

type Space = Outputs["spaces.all"][number];

export const SEE_THE_LIST = '"anyrt space ls" lists them.';

/** The value of `--space`, if the user gave one. */
export function givenSpace({ command, flags }: Invocation): string | undefined {
  return command.getOptionValueSourceWithGlobals("space") === "cli" ? flags.space : undefined;
}

export async function ownSpace(runtime: Api): Promise<string> {
  return (await runtime.me()).workspace ?? WORKING_SPACE;
}

/** The command line's runs are the owner's own. On a server, the token decides that. */
export function asOwner(runtime: Api, name: string): Api {
  return (runtime as Workspace).workspace(name, { confined: false });
}

/** The working space, which is made on first use. */
export async function workspaceOf(cli: Invocation): Promise<Api> {
  const [runtime, name] = [await cli.runtime(), givenSpace(cli)];
  if (name === undefined) return runtime;
  // An import's `--space` names a space that belongs to home. An empty working space of that name would hide it.
  const spaces = await spacesToCheck(cli);
  const has = (wanted: string): boolean => spaces?.some((space) => space.name === wanted) === true;
  if (has(name) || !has(`${WORKING_SPACE}/${name}`)) return asOwner(runtime, name);
  const fix = "Leave out --space to reach it, or choose another name for a new working space.";
  throw new AnyrtError(
    "invalid_argument",
    `"${name}" belongs to the working space "${WORKING_SPACE}". ${fix}`,
  );
}

/** The same, where a mistyped name must not make one. */
export async function existingWorkspace(cli: Invocation, fix: string = SEE_THE_LIST): Promise<Api> {
  const [runtime, name] = [await cli.runtime(), givenSpace(cli)];
  if (name === undefined) return runtime;
  if (!(await isMissing(cli, name, ["working"]))) return asOwner(runtime, name);
  throw new AnyrtError("space_not_found", `No working space "${name}". ${fix}`);
}

export async function isMissing(cli: Invocation, name: string, roles: Space["role"][]): Promise<boolean> {
  const spaces = await spacesToCheck(cli);
  return spaces?.every((space) => space.name !== name || !roles.includes(space.role)) === true;
}

/** The library makes any working space that it is asked for. A server checks the name itself, by the token. */
async function spacesToCheck(cli: Invocation): Promise<Space[] | undefined> {
  return cli.url ? undefined : (await cli.runtime()).spaces.all();
}

/** By its id, by its full name, or by the short name that it has in the command's own working space. */
export async function spaceNamed(runtime: Api, given: string): Promise<Space> {
  const [spaces, own] = await Promise.all([runtime.spaces.all(), ownSpace(runtime)]);
  const space =
    spaces.find(({ id, name }) => id === given || name === given) ??
    spaces.find(({ name }) => name === `${own}/${given}`);
  if (space) return space;
  const names = spaces.map(({ name }) => name);
  throw new AnyrtError("space_not_found", `No space ${shown(given)}. There are: ${choices(given, names)}.`);
}
