// `npm run bench:recall -- FOLDER` measures how much of each question's evidence `recall@v1` finds in ten turns.
// `--embed` measures again with a bundled embedding model, and `--embed-url URL --embed-model NAME` with a served one.
import { ok } from "node:assert";
import { parseArgs } from "node:util";
import { type Kernel, openRuntime, type RuntimeOptions } from "../dist/index.js";
import { table } from "../src/cli/text.ts";
import { Connection } from "../src/store/sqlite/connection.ts";
import { withHome } from "./home.ts";
import { type Conversation, readConversations } from "./locomo.ts";

const LIMIT = 10;
const USAGE = "npm run bench:recall -- FOLDER [--embed] [--embed-url URL --embed-model NAME] [--json]";

/** Gives the ids of the turns found for each question. */
type Retriever = (conversation: Conversation) => Promise<string[][]>;
type Models = NonNullable<RuntimeOptions["config"]>["models"];

/** SQLite's own BM25, which shares no code with ours. */
async function plainBm25({ turns, questions }: Conversation): Promise<string[][]> {
  const db = new Connection(":memory:");
  db.exec("create virtual table turns using fts5(id unindexed, text, tokenize = 'porter')");
  const insert = db.prepare("insert into turns values (?, ?)");
  for (const { id, speaker, text } of turns) insert.run([id, `${speaker}: ${text}`]);
  const best = db.prepare<{ id: string }>("select id from turns where turns match ? order by rank limit ?");
  const found = questions.map(({ question }) => {
    const words = question.match(/[\p{L}\p{N}]+/gu) ?? [""];
    return best.all([words.map((word) => `"${word}"`).join(" OR "), LIMIT]).map(({ id }) => id);
  });
  db.close();
  return found;
}

/** Each conversation has a home of its own, with no key and no model but the given one. */
function recallWith(models: Models): Retriever {
  return ({ name, turns, questions }) =>
    withHome(async (home) => {
      const runtime = await openRuntime({ home, env: {}, config: { timezone: "UTC", models } });
      try {
        await runtime.importChat({ chat: name, turns });
        const kernel = await runtime.kernel();
        const searchFor = (text: string): string =>
          `(await use("recall@v1").search(space, ${JSON.stringify(text)}, { limit: ${LIMIT} })).map((hit) => hit.id)`;
        // A search embeds for a few seconds at most, and warns while some turns have no vector.
        for (let last = "", warning = "?"; warning; last = warning) {
          warning = (await kernel.runCell(searchFor("hello"))).output.join();
          ok(!warning || warning !== last, warning);
        }
        const found: string[][] = [];
        for (const { question } of questions) found.push(await idsOf(kernel, searchFor(question)));
        return found;
      } finally {
        await runtime.close();
      }
    });
}

async function idsOf(kernel: Kernel, code: string): Promise<string[]> {
  const result = await kernel.runCell(code);
  // A warning means that the search fell back to words.
  ok(result.status === "ok" && result.output.length === 0, result.digest);
  return result.value as string[];
}

/** The mean share of evidence found: over all questions, by conversation and by category. */
async function measure(conversations: Conversation[], retrieve: Retriever): Promise<Map<string, Mean>> {
  const groups = new Map<string, number[]>();
  for (const conversation of conversations) {
    const found = await retrieve(conversation);
    for (const [index, { evidence, category }] of conversation.questions.entries()) {
      const share = evidence.filter((id) => found[index]?.includes(id)).length / evidence.length;
      for (const group of ["all", `conversation ${conversation.name}`, `category ${category}`])
        groups.set(group, [...(groups.get(group) ?? []), share]);
    }
  }
  const meanOf = (shares: number[]): Mean => ({
    questions: shares.length,
    recall: shares.reduce((sum, share) => sum + share) / shares.length,
  });
  return new Map([...groups.keys()].sort().map((group) => [group, meanOf(groups.get(group) as number[])]));
}

interface Mean {
  questions: number;
  recall: number;
}

function served(model: string, baseUrl: string): Retriever {
  return recallWith({ embedding: { provider: "openai-compatible", model, baseUrl } });
}

const { values, positionals } = parseArgs({
  options: {
    embed: { type: "boolean" },
    "embed-url": { type: "string" },
    "embed-model": { type: "string" },
    json: { type: "boolean" },
  },
  allowPositionals: true,
});
const { "embed-url": url, "embed-model": model } = values;
const [folder] = positionals;
if (!folder || !url !== !model) throw new Error(`Usage: ${USAGE}`);
const conversations = await readConversations(folder);

const columns = new Map<string, Map<string, Mean>>();
columns.set("plain BM25", await measure(conversations, plainBm25));
columns.set("recall@v1", await measure(conversations, recallWith({})));
if (url && model) columns.set(`with ${model}`, await measure(conversations, served(model, url)));
if (values.embed) {
  const { serveEncoder } = await import("./sentence-encoder.ts");
  const encoder = await serveEncoder();
  columns.set("with USE Lite", await measure(conversations, served("use-lite", encoder.baseUrl)));
  encoder.close();
}

if (values.json) {
  const results = [...columns].map(([name, means]) => [name, Object.fromEntries(means)]);
  console.log(JSON.stringify(Object.fromEntries(results), null, 2));
} else {
  const rows = [...(columns.get("plain BM25") ?? [])].map(([group, { questions }]) => [
    group,
    String(questions),
    ...[...columns.values()].map((means) => (means.get(group) as Mean).recall.toFixed(3)),
  ]);
  console.log(table([[`Evidence recall at ${LIMIT} turns`, "questions", ...columns.keys()], ...rows]));
}
