import { expect, test } from "vitest";
import { servedAgents } from "../server/served.ts";
import { okValue, open } from "../support/open.ts";
import { runCell, scriptedModel } from "../support/scripted-model.ts";

const ZONE = "Intl.DateTimeFormat().resolvedOptions().timeZone";
const config = { timezone: "Europe/Berlin" };
const told = (request: any) => /Time zone: (\S+)\. /.exec(request.messages.at(-1).content)?.[1];

test("a chat remembers the zone of its latest turn that named one, and tells the model", async () => {
  const model = await scriptedModel(() => "Hello.");
  const { runtime } = await open({ config: { ...config, ...model.config } });
  for (const timezone of [undefined, "Asia/Tokyo", undefined, "America/Lima", undefined])
    await runtime.ask("Hi", { chat: "c", timezone });
  await runtime.ask("Hi", { chat: "other" });
  expect(model.requests.map(told)).toEqual([
    "Europe/Berlin",
    "Asia/Tokyo",
    "Asia/Tokyo",
    "America/Lima",
    "America/Lima",
    "Europe/Berlin",
  ]);
  await expect(runtime.ask("Hi", { timezone: "Mars/Olympus" })).rejects.toThrow("IANA time zone");
});

test("a zone that is given for one turn alone is not remembered", async () => {
  const model = await scriptedModel(() => "Hello.");
  const { runtime, system } = await open({ config: { ...config, ...model.config } });
  await runtime.ask("Hi", { chat: "c", timezone: "Asia/Tokyo" });
  await system.turns.ask("home", { text: "Hi", chat: "c" }, { timezone: "America/Lima" });
  await runtime.ask("Hi", { chat: "c" });
  expect(model.requests.map(told)).toEqual(["Asia/Tokyo", "America/Lima", "Asia/Tokyo"]);
});

test("a turn's cells and sub-agents run in its zone", async () => {
  const delegate = 'await use("subagent@v1").delegate(space, "Look.")';
  const model = await scriptedModel([runCell(ZONE, delegate), runCell(ZONE), "Seen.", "Done."]);
  const { runtime } = await open({ config: { ...config, ...model.config } });
  okValue(await runtime.ask("Hi", { timezone: "Asia/Tokyo" }));
  expect(told(model.requests[1])).toBe("Asia/Tokyo");
  expect(model.toolResults(model.requests[2])[0]).toContain("Asia/Tokyo");
  expect(model.toolResults()[0]).toContain("Asia/Tokyo");
});

test("a cell and a program name their own, in the library and through the client", async () => {
  const { runtime, client } = await servedAgents({ config });
  await client.programs.save("zone@v1", `/** Tells the zone. */\nexport function main() { return ${ZONE}; }`);
  for (const face of [runtime, client]) {
    const kernel = await face.kernel();
    expect(okValue(await kernel.runCell(ZONE, { timezone: "Asia/Tokyo" }))).toBe("Asia/Tokyo");
    expect(okValue(await kernel.runCell(ZONE))).toBe("Europe/Berlin");
    expect(okValue(await face.run("zone@v1", {}, { timezone: "America/Lima" }))).toBe("America/Lima");
    await expect(kernel.runCell("1", { timezone: "Noon" })).rejects.toThrow("IANA time zone");
  }
});

test("the client names a turn's zone, and reads the chat's", async () => {
  const { client, model } = await servedAgents({ config });
  await client.ask("run 1", { chat: "c", timezone: "Asia/Tokyo" });
  expect(told(model.requests[0])).toBe("Asia/Tokyo");
  await client.result((await client.chats.send("c", "run 2", { timezone: "America/Lima" })).runId);
  expect(told(model.requests[2])).toBe("America/Lima");
  expect((await client.chats.details("c")).timezone).toBe("America/Lima");
});
