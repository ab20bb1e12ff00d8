// Makes a sandbox ready for a case, and finds what would make its outcome worthless before a model is paid.

import type { Fault } from "../../base/errors.ts";
import { choices } from "../../base/strict.ts";
import { WORKING_SPACE } from "../../catalog/entries.ts";
import { visiblePrograms } from "../../catalog/view.ts";
import type { System } from "../../runtime.ts";
import { hostOf, kindOf, OUTSIDE_EFFECTS, plainName } from "../cases/calls.ts";
import type { Case } from "../cases/case.ts";
import { agentsReached, connectTo } from "../sandbox/copy.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { StandIns } from "../sandbox/stand-ins.ts";
import type { Examiner } from "./expectations.ts";

const SEED = 'for (const note of notes) await use("agent:any@v1").create_object(space, note)';

/** A tool that the case answers, and that nobody describes, takes any object. */
export function sandboxFor(template: Sandbox, { answers, files, tools, now }: Case): Promise<Sandbox> {
  const { hostTools } = template.system.agents.parts;
  const undescribed = answers
    .map(({ call }) => call)
    .filter((call) => kindOf(call) === "tool" && !OUTSIDE_EFFECTS.includes(call) && !hostTools.has(call));
  return template.fork({
    now,
    standIns: new StandIns(answers, files),
    tools: { ...Object.fromEntries(undescribed.map((name) => [name, {}])), ...tools },
  });
}

export async function prepare(subject: Case, { sandbox, runCell }: Examiner): Promise<Fault[]> {
  const { notes = {}, setup, answers, faultAt } = subject;
  const hosts = answers.map(({ call }) => hostOf(call));
  await connectTo(sandbox.system, hosts);
  const pages = Object.entries(notes).map(([name, markdown]) => ({ name, markdown }));
  const cells = [
    { key: "notes", code: pages.length > 0 ? SEED : undefined, given: { notes: pages } },
    { key: "setup", code: setup, given: {} },
  ];
  for (const { key, code, given } of cells) {
    const result = code === undefined ? undefined : await runCell(code, given);
    if (result && result.status !== "ok") return [faultAt([key], result.digest)];
  }
  return impossibleCalls(subject, sandbox.system);
}

/** A mistyped name under `no_calls` would always pass. */
async function impossibleCalls(subject: Case, system: System): Promise<Fault[]> {
  const places = [...subject.turns, { expect: subject.expect, path: [] }];
  const forbidden = places.flatMap(({ expect, path }) =>
    (expect?.no_calls ?? []).map(({ call }, index) => ({
      call,
      path: [...path, "expect", "no_calls", index],
    })),
  );
  const named = forbidden.filter(({ call }) => kindOf(call) !== "request");
  const known = named.length > 0 ? await callsOnOffer(system, subject.agent) : [];
  return named
    .filter(({ call }) => !known.includes(call))
    .map(({ call, path }) =>
      subject.faultAt(
        path,
        `There is no ${call} here, so this could not fail. There are: ${choices(call, known)}.`,
      ),
    );
}

async function callsOnOffer(system: System, agent: string | undefined): Promise<string[]> {
  const tools = agent === undefined ? [...system.agents.parts.hostTools.keys()] : [];
  for (const { name } of agent === undefined ? [] : await agentsReached(system, agent)) {
    const { effects } = await (await system.agents.load(name)).authorityOf({ context: {} });
    tools.push(...[...effects.keys()].filter((each) => each.startsWith("tools.")).map(plainName));
  }
  const programs = (await visiblePrograms(await system.catalog.view(WORKING_SPACE))).filter(
    ({ space }) => space,
  );
  const methods = programs.flatMap(({ name, facts }) => {
    const traced = facts.methods.filter(({ kind }) => kind);
    const paths = traced.flatMap((one) => [
      one.name,
      ...(one.members ?? []).map((inner) => `${one.name}.${inner.name}`),
    ]);
    return paths.length > 0 ? [name, ...paths.map((path) => `${name}.${path}`)] : [];
  });
  return [...tools, ...OUTSIDE_EFFECTS, ...methods];
}
