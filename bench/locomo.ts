// Conversations from LoCoMo (Maharana et al., ACL 2024), one to a JSON file. The data is not part of this project.
import { readdir, readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { z } from "zod";

const date = z.string().transform((text, context) => {
  const [time, day] = text.split(" on ");
  const at = Date.parse(`${day} ${time} UTC`);
  if (Number.isNaN(at)) context.addIssue('expected a date such as "1:56 pm on 8 May, 2023"');
  return at;
});

const fileSchema = z.object({
  parts: z.array(
    z.object({ date, turns: z.array(z.object({ id: z.string(), speaker: z.string(), text: z.string() })) }),
  ),
  questions: z.array(
    z.object({
      question: z.string(),
      evidence: z.array(z.string()).min(1),
      category: z.union([z.string(), z.number()]),
    }),
  ),
});

export interface Conversation extends Pick<z.output<typeof fileSchema>, "questions"> {
  name: string;
  turns: { id: string; speaker: string; text: string; at: number }[];
}

export async function readConversations(folder: string): Promise<Conversation[]> {
  const files = (await readdir(folder)).filter((file) => file.endsWith(".json")).sort();
  if (files.length === 0)
    throw new Error(`${folder} has no .json file. docs/benchmarks.md gives the format.`);
  return Promise.all(
    files.map(async (file) => {
      const { data, error } = fileSchema.safeParse(JSON.parse(await readFile(join(folder, file), "utf8")));
      if (error) throw new Error(`${file} is not a conversation.\n${z.prettifyError(error)}`);
      const turns = data.parts.flatMap((part) => part.turns.map((turn) => ({ ...turn, at: part.date })));
      return { name: basename(file, ".json"), turns, questions: data.questions };
    }),
  );
}
