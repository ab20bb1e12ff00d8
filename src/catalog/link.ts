import { sha256 } from "../base/ids.ts";
import type { MethodFacts } from "../language/program/facts.ts";
import type { LinkedProgram, MethodBinding, UseAnswer, UseRequest } from "../language/script.ts";
import { HOST_PROGRAM_SPEC } from "./entries.ts";
import { readProgram, resolve } from "./resolve.ts";
import type { View } from "./view.ts";

/** Answers a `use()`. The script is left out when the kernel already holds it. */
export async function link(
  view: View,
  version: string,
  { spec, from, known }: UseRequest,
): Promise<UseAnswer> {
  const resolved = await resolve(view, spec, from);
  const id = "hostProgram" in resolved ? HOST_PROGRAM_SPEC : `${resolved.space}:${resolved.name}`;
  // With the id, because a deploy that lands during this call changes it under the same version.
  if (known === `${version} ${id}`) return { version, id };
  if ("hostProgram" in resolved) {
    const methods = resolved.hostProgram.methods.map(({ name, kind, effect, keys }) => ({
      name,
      kind,
      effect,
      keys,
    }));
    return { version, id, program: hashed({ id, space: view.space, methods }) };
  }
  const { script, facts } = await readProgram(view, resolved.space, resolved.name);
  return {
    version,
    id,
    program: hashed({ id, space: resolved.space, script, methods: facts.methods.map(bindingOf) }),
  };
}

function hashed(program: LinkedProgram): LinkedProgram {
  return { ...program, hash: sha256(JSON.stringify(program)).slice(0, 16) };
}

function bindingOf({ name, kind, members }: MethodFacts): MethodBinding {
  return { name, kind, members: members?.map(bindingOf) };
}
