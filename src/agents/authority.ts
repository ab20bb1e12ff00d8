// What the runs of one agent, or of one of its apps, may reach.

import { AnyrtError } from "../base/errors.ts";
import type { Catalog } from "../catalog/catalog.ts";
import { WORKING_SPACE } from "../catalog/entries.ts";
import { readProgram, resolve } from "../catalog/resolve.ts";
import type { Narrowing, View } from "../catalog/view.ts";
import { ALL } from "./names.ts";

/** Every run has these. `fetch` is held to the hosts and secrets. */
const BASE_EFFECTS = [
  "sleep",
  "guest.",
  "file.",
  "catalog.use",
  "catalog.version",
  "catalog.help",
  "chat.file",
  "http.fetch",
  "http.connection",
];

/** A name that goes on with `${` or `+` ends in a dot, and stands for its whole family. */
const EFFECT_CALL = /\beffect\(\s*["'`]([\w.]+)/g;
const USE_CALL = /\buse\(\s*["'`]([\w:@-]+)["'`]/g;

/**
 * Programs share their caller's heap, so the host cannot tell which of them asks for an effect. Declaring a program
 * therefore grants the effects that its source names, and those of the programs that it uses.
 */
export class Programs {
  /** Names, and families that end in a dot. */
  private readonly effects = new Set(BASE_EFFECTS);
  /** As `alias:name@vN`. */
  private readonly usable = new Set<string>();
  private readonly listed = new Set<string>();
  /** The declared specs that no overlay has. A working space may. */
  readonly unknown: string[] = [];
  private readonly declared: string[];

  private constructor(declared: string[]) {
    this.declared = declared;
  }

  static async of(declared: string[], catalog: Catalog): Promise<Programs> {
    const programs = new Programs(declared);
    const view = await overlaysView(catalog);
    for (const spec of declared.filter((each) => each !== ALL)) {
      const id = await programs.add(view, spec);
      if (id === undefined) programs.unknown.push(spec);
      else programs.listed.add(id);
    }
    return programs;
  }

  private get hasAll(): boolean {
    return this.declared.includes(ALL);
  }

  hasEffect(name: string): boolean {
    const family = name.slice(0, name.indexOf(".") + 1);
    return this.hasAll || this.effects.has(name) || this.effects.has(family);
  }

  /** Whether a program of this `name@vN` is declared. */
  has(name: string): boolean {
    return this.hasAll || this.declared.some((spec) => spec === name || spec.endsWith(`:${name}`));
  }

  narrowing(hasSkill: Narrowing["hasSkill"]): Narrowing {
    // What is in a working space grants nothing, since an agent can write there.
    const hasOwn = (name: string): boolean => this.declared.includes(name) || this.hasEffect("programs.save");
    const among =
      (ids: Set<string>) =>
      (alias: string | undefined, name: string): boolean =>
        alias === undefined ? hasOwn(name) : this.hasAll || ids.has(`${alias}:${name}`);
    return { mayUse: among(this.usable), isListed: among(this.listed), hasSkill };
  }

  private async add(view: View, spec: string, from?: string): Promise<string | undefined> {
    const found = await resolve(view, spec, from).catch((error: unknown) => {
      if (!(error instanceof AnyrtError)) throw error;
    });
    if (!found || "hostProgram" in found) return undefined;
    const id = `${found.space}:${found.name}`;
    if (this.usable.has(id)) return id;
    this.usable.add(id);
    const { code } = (await readProgram(view, found.space, found.name)).script;
    for (const [, name] of code.matchAll(EFFECT_CALL)) this.effects.add(name as string);
    for (const [, used] of code.matchAll(USE_CALL)) await this.add(view, used as string, found.space);
    return id;
  }
}

/** The catalog without any working space. */
export async function overlaysView(catalog: Catalog): Promise<View> {
  const inOverlay = (alias: string | undefined): boolean => alias !== undefined;
  const only = { mayUse: inOverlay, isListed: inOverlay, hasSkill: (): boolean => false };
  return catalog.narrowed(undefined, only).view(WORKING_SPACE);
}
