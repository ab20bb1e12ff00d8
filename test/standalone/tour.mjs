// What each platform is put through. It imports nothing, and gives what it saw as JSON.

const LONG = "for (let i = 0; i < 2e6; i++);";
const RECURSIONS = [
  "function f() { depth++; f() } f()",
  "function f() { depth++; [1].map(f) } f()",
  "async function f() { depth++; await f() } await f()",
  "const o = { toString() { depth++; return '' + o } }; '' + o",
];
const GLOBALS = `[
  new URL("http://bücher.de/a b").href,
  (1234.5).toLocaleString("de"),
  new Date("2030-07-01T12:00Z").getHours(),
  ["ä", "z", "a"].sort(new Intl.Collator("de").compare).join(""),
  new TextDecoder("shift_jis").decode(Uint8Array.fromBase64("gqA=")),
  csv.parse("a,b\\n1,2")[0].b,
  structuredClone(new Map([[1, 2]])).get(1),
  new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode("abc")))[0],
  await new Blob(["é"]).text(),
  await sleep(2).then(() => ${"(".repeat(20)}"woke"${")".repeat(20)}),
]`;
const LIBRARIES = `[
  new DOMParser().parseFromString("<div>".repeat(30) + "<p>a &amp; b", "text/html").querySelector("div > p").textContent,
  new DOMParser().parseFromString("<a><b c='1'/></a>", "application/xml").querySelector("b").getAttribute("c"),
  Temporal.Instant.from("2030-07-01T12:00Z").toZonedDateTimeISO("Asia/Tokyo").add({ months: 1 }).toString(),
  Buffer.from("é").toString("hex"),
  yaml.parse("a:\\n  - b: [1, 2]").a[0].b,
]`;

export async function tour(openKernel, { key, state }) {
  const paid = [];
  const tools = {
    price: {
      readOnly: true,
      inputSchema: { type: "object", required: ["of"] },
      execute: ({ of }) => of.length,
    },
    pay: { needsApproval: true, execute: ({ cents }) => paid.push(cents) },
  };
  const kernel = await openKernel({ tools, key, timezone: "Europe/Berlin" });
  const outcome = async (code, options) => {
    const { status, value, error } = await kernel.runCell(code, options);
    return status === "ok" ? value : (error?.thrownCode ?? error?.code ?? status);
  };
  const depths = async (before = "") => {
    const reached = [];
    for (const code of RECURSIONS)
      reached.push(await outcome(`let depth = 0; ${before} try { ${code} } catch {} depth`));
    return reached;
  };

  const seen = { cold: await depths() };
  seen.typed = await outcome(
    'const t = use("tools@v1"); let kept: number = await t.price({ of: "tea" }); kept',
  );
  seen.wrongInput = await outcome("await t.price({})");
  seen.globals = await outcome(GLOBALS);
  seen.libraries = await outcome(LIBRARIES);
  seen.network = await outcome('await fetch("https://example.com")');
  let ticks = 0;
  const ticking = setInterval(() => ticks++, 1);
  seen.runaway = await outcome("kept = 0; for (;;);", { fuel: 300_000_000 });
  clearInterval(ticking);
  // A step on this thread lets a few ticks through around it, and none during it.
  seen.leavesTheThread = ticks > 20;
  seen.full = await outcome("kept = 0; for (const all = []; ; ) all.push(new Uint8Array(1e6))", {
    memoryMiB: 16,
  });
  seen.endlessCalls = await outcome('kept = 0; for (;;) await t.price({ of: "a" })', { effects: 100 });
  await outcome("JSON.parse('['.repeat(1e5))");
  await outcome("eval('('.repeat(1e5))");
  seen.kept = await outcome("kept");
  for (let round = 0; round < 20; round++)
    await outcome("const g = (n) => n && g(n - 1); for (let i = 0; i < 300; i++) g(20)");
  seen.warm = await depths();
  seen.inLongSteps = await depths(LONG);

  await kernel.runCell("await t.pay({ cents: kept }); 'paid'");
  const saved = await kernel.save();
  await kernel.close();
  seen.resumed = [];
  for (const bytes of [saved, Uint8Array.from(atob(state), (char) => char.charCodeAt(0))]) {
    const later = await openKernel({ tools, key, state: bytes });
    seen.resumed.push((await later.resolve(later.interrupts()[0].id, { approved: true })).value);
    await later.close();
  }
  return { ...seen, paid };
}
