import { chmodSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { watchFlushes } from "../support/flushes.ts";
import { tempFolder } from "../support/folders.ts";
import { openShell, SANDBOXES } from "./shell.ts";

describe.each(SANDBOXES)("with sandbox: %s", (sandbox) => {
  test("text and bytes go into files of any name, and come back", async () => {
    const { value, folder } = await openShell({ sandbox });
    const name = "new/-n $(touch x) 'é'.txt";
    await value(`const name = ${JSON.stringify(name)}; await shell.write(name, "€\\n")`);
    expect(readFileSync(join(folder, name), "utf8")).toBe("€\n");
    expect(await value("await shell.read(name)")).toBe("€\n");
    expect(readdirSync(folder)).toEqual(["new"]);
    expect(
      await value('await shell.write("b", new Uint8Array([0, 255])); [...await shell.read_bytes("b")]'),
    ).toEqual([0, 255]);
    expect(await value('await shell.write("b", ""); await shell.read("b")')).toBe("");
  });

  test("a write and an edit are on the disk when they return", async () => {
    const { value, folder } = await openShell({ sandbox });
    const afterPowerCut = await watchFlushes(folder);
    await value('await shell.write("a/b/c", "one")');
    expect(afterPowerCut()).toEqual({ "a/b/c": "one" });
    await value('await shell.edit("a/b/c", [{ oldText: "one", newText: "two" }])');
    expect(afterPowerCut()).toEqual({ "a/b/c": "two" });
  });

  test("an edit keeps the mode, the byte order mark and the line ends", async () => {
    const { value, folder } = await openShell({ sandbox }, { "a.bat": "\uFEFFone\r\ntwo\r\n" });
    chmodSync(join(folder, "a.bat"), 0o750);
    await value('await shell.edit("a.bat", [{ oldText: "one\\ntwo", newText: "1\\n$&" }])');
    expect(readFileSync(join(folder, "a.bat"), "utf8")).toBe("\uFEFF1\r\n$&\r\n");
    expect(statSync(join(folder, "a.bat")).mode & 0o777).toBe(0o750);
  });

  test("edits side by side all count, and a list that fails changes nothing", async () => {
    const { value, cell } = await openShell({ sandbox }, { a: "x y z" });
    await value(
      'await Promise.all([..."xyz"].map((c) => shell.edit("a", [{ oldText: c, newText: c + c }])))',
    );
    const { error } = await cell(
      'await shell.edit("a", [{ oldText: "xx", newText: "" }, { oldText: "y", newText: "" }])',
    );
    expect(error.thrownCode).toBe("edit_ambiguous");
    expect(await value('await shell.read("a")')).toBe("xx yy zz");
  });

  test("a path cannot leave the working folder, by a link either", async () => {
    const outside = tempFolder({ private: "kept" });
    const { cell, folder } = await openShell({ sandbox });
    symlinkSync(outside, join(folder, "link"));
    symlinkSync(join(outside, "new"), join(folder, "dangling"));
    for (const path of ["../x", join(outside, "private"), "link/private", "link/new/file"]) {
      expect((await cell(`await shell.read("${path}")`)).error.thrownCode).toBe("forbidden");
      expect((await cell(`await shell.write("${path}", "")`)).error.thrownCode).toBe("forbidden");
    }
    await cell('await shell.write("dangling", "")');
    expect(readdirSync(outside)).toEqual(["private"]);
  });

  test("what cannot be read says why", async () => {
    const files = { "d/old.txt": Buffer.from([0x63, 0x61, 0x66, 0xe9]), big: "x".repeat(60_000) };
    const { cell, value, run } = await openShell({ sandbox }, files, {
      config: { limits: { valueBytes: 100_000 } },
    });
    await run("mkfifo pipe");
    const codes = {
      missing: "not_found",
      d: "not_a_file",
      pipe: "not_a_file",
      big: "too_large",
      "d/old.txt": "invalid_encoding",
      "d/old.txt/below": "file_failed",
      ["n".repeat(300)]: "file_failed",
    };
    for (const [path, code] of Object.entries(codes)) {
      expect((await cell(`await shell.read("${path}")`)).error.thrownCode).toBe(code);
    }
    expect(await value('await shell.read("d/old.txt", { encoding: "windows-1252" })')).toBe("café");
  });
});
