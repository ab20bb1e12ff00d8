import { expect, test } from "vitest";
import { parse } from "yaml";
import { serve } from "../support/scripted-model.ts";
import { answerOf, evaluated, faultsOf } from "./evaluated.ts";

async function recorded() {
  let requests = 0;
  const url = await serve((request, response) => {
    requests += 1;
    response.setHeader("set-cookie", "session=private");
    if (request.url === "/logo.png") return response.end(Buffer.from([0, 255]));
    response.setHeader("content-type", "application/json");
    response.end(request.url === "/long" ? '{"id": 12345678901234567890}' : '{"rate": 1.25, "zip": "007"}');
  });
  const sent: unknown[] = [];
  const tools = {
    price: { description: "A price.", readOnly: true, execute: ({ item }: any) => item.length },
    mail: { execute: (input: unknown) => new File([`${sent.push(input)}`], "receipt.txt") },
    broken: { execute: () => Promise.reject(Object.assign(new Error("Down."), { code: "down" })) },
  };
  const opened = await evaluated({ tools, config: { network: { allow: [new URL(url).host] } } });
  const { runtime, value } = opened;
  await value('await use("any@v1").create_object(space, { name: "Plan", markdown: "Be kind. # Always" })');
  await runtime.ask('run const t = use("tools@v1"), cost = await t.price({ item: "green tea" })', {
    chat: "c",
  });
  const turn = await runtime.ask(
    `run const { objects } = await use("any@v1").query_objects(space, { markdown: true });
      const get = (path) => fetch("${url}" + path);
      [ objects[0].markdown, cost, await (await chatFile("a b.csv")).text(),
        await (await t.mail({ to: "ana@a.example", text: "Sent at " + Math.random() })).text(),
        await t.broken({}).catch((error) => error.code),
        JSON.stringify(await (await get("/rate?to=USD")).json()), await (await get("/long")).text(),
        ...(await (await get("/logo.png")).bytes()) ].join(" ")`,
    { chat: "c", files: [new File(["a,b"], "a b.csv")] },
  );
  expect(turn.value?.text).toMatch(/kind.* 9 a,b 1 down .*007.*12345678901234567890.* 0 255/);
  return { ...opened, turn, url, outside: () => [requests, sent.length] };
}

test("a case that is made of a turn gives the same answer in a home that has none of its tools or data", async () => {
  const { runtime, turn, url, outside } = await recorded();
  const before = outside();
  const { name, files, warnings } = await runtime.evals.caseOf(turn.runId, { name: "order" });
  const text = files["evals/order.yaml"] as string;
  expect([name, warnings]).toEqual(["order", []]);
  expect(text).not.toContain("private");
  expect(parse(text)).toMatchObject({
    turns: [{}, { files: ["order/a b.csv"] }],
    expect: {
      calls: ["mail", "broken", ...["rate", "long", "logo.png"].map((path) => `GET ${url}/${path}`)],
    },
    tools: { price: { description: "A price.", read_only: true } },
  });
  expect(
    parse(text)
      .answers.slice(0, 2)
      .map((answer: any) => answer.with),
  ).toEqual([{ item: "green tea" }, { to: "ana@a.example" }]);

  const report = await (await evaluated()).runtime.evals.run({ files });
  expect([faultsOf(report), report.warnings]).toEqual([{ order: "" }, []]);
  expect(answerOf(report).split("\n\n")[0]).toBe(turn.value?.text.split("\n\n")[0]);
  expect(outside()).toEqual(before);

  const [cell] = await runtime.runs({ parentId: turn.runId });
  await expect(runtime.evals.caseOf(cell!.runId)).rejects.toThrow(`part of, ${turn.runId}`);
  await expect(runtime.workspace("acme").evals.caseOf(turn.runId)).rejects.toMatchObject({
    code: "unknown_run",
  });
});

test("a case takes its answers from a stored run or an exported one, and none for another input", async () => {
  const { runtime, run } = await recorded();
  const { runId } = (await runtime.runs()).filter(({ kind }) => kind === "turn").at(-1)!;
  const asking = (item: string, recorded: string) => ({
    ask: `run await use("tools@v1").price({ item: "${item}" })`,
    recorded,
    expect: { contains: "9" },
  });
  const report = await run({
    "evals/run.json": await runtime.exportRun(runId),
    stored: asking("green tea", runId),
    exported: asking("green tea", "run.json"),
    other: asking("black tea", runId),
  });
  expect(faultsOf(report)).toEqual({
    stored: "",
    exported: "",
    other: expect.stringContaining('Nothing answers price with {"item":"black tea"}'),
  });
});
