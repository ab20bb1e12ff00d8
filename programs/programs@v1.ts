/**
 * Write, edit and delete programs in your working space; live on the next use().
 *
 * A source is one TypeScript module that opens with a JSDoc comment (first line up to 80 characters).
 * For a tool, add `export const __any_tool__ = true`, and give each exported function a JSDoc comment
 * with a summary and one of `@span getter` (reads), `@span mutator` (writes) or `@span setup` (binds).
 * A source that is refused throws, and nothing is written. Check `ok` and `hint` after each save.
 */
export const __any_tool__ = true;

export interface Edit {
  /** Must match exactly once. */
  oldText: string;
  newText: string;
  /** In a program that was deployed with other files. Absent: its main file. */
  file?: string;
}

export interface SaveResult {
  /** False: it is saved but fails to load, and is no tool until you mend it. */
  ok: boolean;
  saved: true;
  objectId: string;
  spec: string;
  revision: number;
  /** Whether it is listed as a tool now. */
  anyTool: boolean;
  /** The trial load in a fresh kernel. */
  probe: { ok: boolean; runId?: string; error?: string };
  /** What to mend: why the probe failed, and any type errors or unknown specs. Type errors alone leave `ok` true. */
  hint?: string;
}

export interface ProgramText {
  spec: string;
  revision: number;
  source: string;
  /** The other files of a program that was deployed with some, by path. */
  files: Record<string, string>;
  deleted: boolean;
}

export interface Revision {
  revision: number;
  savedAt: string;
  /** The run that saved it. Absent for a deploy. */
  runId?: string;
  current: boolean;
}

interface Target {
  space: string;
  spec: string;
}
type Saved = Pick<SaveResult, "objectId" | "spec" | "revision"> & { saveId: string };
type Probed = Pick<SaveResult, "anyTool" | "probe">;

async function save(target: Target, change: object): Promise<SaveResult> {
  const { saveId, ...saved } = await effect<Saved>("programs.save", { ...target, ...change });
  const [{ anyTool, probe }, types] = await Promise.all([probeLatest(target, saveId), typeHint(target)]);
  const failure =
    `${saved.spec} is saved, but it fails to load and is no tool. ` +
    `Mend it with edit_program or update_program, or go back with restore_program.\n${probe.error}`;
  const hint = [probe.ok ? "" : failure, types].filter(Boolean).join("\n\n");
  return { ok: probe.ok, saved: true, ...saved, anyTool, probe, ...(hint && { hint }) };
}

async function typeHint(target: Target): Promise<string> {
  try {
    const errors = await effect<string[]>("programs.typeHints", target);
    return errors.length > 0 ? ["Type errors, which did not stop the save:", ...errors].join("\n") : "";
  } catch (error) {
    return `Types were not checked. ${(error as Error).message}`;
  }
}

/** If the program was saved again meanwhile, it is that save which use() would load. */
async function probeLatest(target: Target, saveId: string): Promise<Probed> {
  const probed = await effect<Probed | { laterSaveId: string }>("programs.probe", { ...target, saveId });
  return "laterSaveId" in probed ? probeLatest(target, probed.laterSaveId) : probed;
}

/**
 * Save a new program as `name@v1`, or under another `version`.
 *
 * The source can import only types: it reaches everything else through use(). Its top level must not
 * await, or start calls or timers. Write types: they are the signatures that the listing shows.
 * @span mutator
 */
export async function create_program(
  space: string,
  program: { name: string; source: string; version?: number },
): Promise<SaveResult> {
  const { name, source, version, ...others } = program ?? {};
  if (typeof name !== "string" || Object.keys(others).length > 0) {
    const message = "Call create_program(space, { name, source, version? }), with no other keys.";
    throw Object.assign(new TypeError(message), { code: "invalid_input" });
  }
  if (version !== undefined && (!Number.isInteger(version) || name.includes("@"))) {
    const message = 'Give the version once, as a number: { name: "mailWatch", version: 2, source }.';
    throw Object.assign(new TypeError(message), { code: "invalid_input" });
  }
  const spec = name.includes("@") && version === undefined ? name : `${name}@v${version ?? 1}`;
  return save({ space, spec }, { type: "create", source });
}

/**
 * Replace pieces of a program's source: all of the edits, in order, or none.
 * @span mutator
 */
export async function edit_program(space: string, spec: string, edits: Edit[]): Promise<SaveResult> {
  for (;;) {
    try {
      return await save({ space, spec }, { type: "edit", edits: [edits].flat() });
    } catch (error) {
      // Another save came first. The edits are then made to its text, where each must still match once.
      if ((error as { code?: string }).code !== "conflict") throw error;
    }
  }
}

/**
 * Replace a program's whole source.
 *
 * Give get_program's `revision` as `baseRevision`: if another has saved since, this then throws `conflict`.
 * @span mutator
 */
export async function update_program(
  space: string,
  spec: string,
  source: string,
  baseRevision?: number,
): Promise<SaveResult> {
  return save({ space, spec }, { type: "update", source, baseRevision });
}

/**
 * Delete a program. restore_program brings it back.
 * @span mutator
 */
export async function delete_program(
  space: string,
  spec: string,
): Promise<{ ok: true; objectId: string; spec: string }> {
  return {
    ok: true,
    ...(await effect<Omit<Saved, "revision" | "saveId">>("programs.delete", { space, spec })),
  };
}

/**
 * Read the source of a program, an overlay's too, or of an earlier revision.
 * @span getter
 */
export async function get_program(space: string, spec: string, revision?: number): Promise<ProgramText> {
  return effect("programs.get", { space, spec, revision });
}

/**
 * List a program's last 100 revisions, oldest first.
 * @span getter
 */
export async function list_revisions(space: string, spec: string): Promise<Revision[]> {
  return effect("programs.revisions", { space, spec });
}

/**
 * Show a unified diff of two revisions; by default, the latest change.
 * @span getter
 */
export async function diff_program(space: string, spec: string, from?: number, to?: number): Promise<string> {
  return effect("programs.diff", { space, spec, from, to });
}

/**
 * Save an earlier revision again; by default, undo the latest change or the deletion.
 * @span mutator
 */
export async function restore_program(
  space: string,
  spec: string,
  revision?: number,
  baseRevision?: number,
): Promise<SaveResult> {
  return save({ space, spec }, { type: "restore", revision, baseRevision });
}
