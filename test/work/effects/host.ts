import type { Family } from "./row.ts";

const BAR = 'space, job: text(200), total: 1e9, label: text(MOST / 2, "a ")';
const CHANGE = `{ ${BAR}, done: 1, error: text(MOST / 2, "a ") }`;
const TRIGGER =
  '(name) => ({ space, trigger: { name, cron: "0 0 29 2 *", prompt: text(99_000), replace: true } })';

export const small: Family = {
  async fill({ seed }) {
    await seed(`
      for (let n = 0; n < 100; n++) await call("progress.start", { space, job: "job " + n });
      for (let n = 0; n < scaled(990); n++) await call("trigger.create", (${TRIGGER})("t" + n));`);
  },
  rows: [
    { effect: "sleep", input: "{ until: 1, rest: text(MOST) }" },
    {
      effect: "undo.apply",
      input: "text(MOST)",
      grants: ["undo"],
      scope: { undoing: { runId: "run_0" } },
      error: "unknown_run",
    },
    { effect: "run.args", input: "undefined", grants: ["loop"] },
    { effect: "digest.note", input: "{ text: text(500), key: text(MOST) }" },
    { effect: "progress.start", input: `{ ${BAR} }` },
    { effect: "progress.get", input: "{ space, job: text(200) }" },
    { effect: "progress.set", input: CHANGE },
    { effect: "progress.fail", input: CHANGE },
    { effect: "progress.done", input: CHANGE },
    { effect: "status.set", input: '{ line: text(MOST, "a ") }' },
    { effect: "config.list", input: "text(MOST)" },
    { effect: "config.get", input: '{ key: "models.codegen" }' },
    { effect: "config.set", input: '{ key: "models.vision", value: "openai-compatible/" + text(200, "m") }' },
    {
      effect: "config.set",
      with: "a long name",
      input: '{ key: "webSearch.provider", value: text(MOST) }',
      error: "invalid_argument",
    },
    {
      effect: "guest.domain",
      input: "{ domain: times(2000, (n) => String.fromCharCode(0x4e00 + n)).join('') }",
    },
    { effect: "guest.library", input: '{ name: "intl" }' },
    { effect: "guest.zone", input: '{ timezone: "Europe/London", start: -1e12 }' },
    {
      effect: "guest.intl",
      input:
        '{ kind: "Segmenter", locales: times(100, () => "th"), method: "segment", values: [text(20_000)] }',
    },
    {
      effect: "guest.intl",
      with: "a table of letters",
      input: '{ kind: "Collator", locales: ["cs"], method: "letters", values: ["wide"] }',
    },
    { effect: "trigger.list", input: "{ space }", error: "too_large" },
    { effect: "trigger.create", input: `(${TRIGGER})("last")` },
    { effect: "trigger.setState", input: '{ space, name: "last", state: "paused" }' },
    { effect: "trigger.delete", input: '{ space, name: "last" }' },
  ],
};

/** Lines that all differ between two seeds, in a source of nearly the largest size. */
const SOURCE =
  '(seed) => "/** Long0. */\\n" + times(scaled(950), (n) => `export const c${n} = "${text(1000)}${seed}";\\n`).join("")';
const TARGET = 'space, spec: "long@v1"';

export const programs: Family = {
  async fill({ seed }) {
    await seed(`
      const source = ${SOURCE};
      const small = (n) => "/** Program " + n + ". */\\nexport const __any_tool__ = true;\\n/** Gives one. @span getter */\\nexport const f = () => 1;";
      for (let n = 0; n < scaled(100); n++)
        await call("programs.save", { type: "create", space, spec: "p" + n + "@v1", source: small(n) });
      await call("programs.save", { type: "create", ${TARGET}, source: source(0) });
      for (let n = 1; n < scaled(30); n++) await call("programs.save", { type: "update", ${TARGET}, source: source(n) });`);
  },
  rows: [
    { effect: "programs.save", input: `{ type: "update", ${TARGET}, source: (${SOURCE})("new") }` },
    { effect: "programs.diff", input: `{ ${TARGET} }` },
    {
      effect: "programs.save",
      with: "edits",
      input: `{ type: "edit", ${TARGET}, edits: times(100, (n) => ({ oldText: "Long" + n + ".", newText: "Long" + (n + 1) + "." })) }`,
    },
    {
      effect: "programs.probe",
      input: `{ ${TARGET}, saveId: (await call("programs.save", { type: "restore", ${TARGET} })).saveId }`,
    },
    { effect: "programs.typeHints", input: `{ ${TARGET} }` },
    { effect: "programs.get", input: `{ ${TARGET} }` },
    { effect: "programs.revisions", input: `{ ${TARGET} }` },
    { effect: "catalog.use", input: '{ spec: "long@v1" }' },
    { effect: "catalog.version", input: "undefined" },
    { effect: "catalog.help", input: "{}" },
    { effect: "catalog.systemPrompt", input: "{}" },
    { effect: "catalog.listPrograms", input: "{ space }" },
    { effect: "catalog.readSkill", input: '{ skill: "large" }' },
    { effect: "programs.delete", input: `{ ${TARGET} }` },
  ],
};
