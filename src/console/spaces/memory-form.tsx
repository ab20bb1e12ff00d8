import { useQuery } from "@tanstack/preact-query";
import type { VNode } from "preact";
import { changesOf } from "../data/bindings.ts";
import { wrongField } from "../data/errors.ts";
import { useSession } from "../data/session.ts";
import type { Memory } from "../data/types.ts";
import { type Onto, useFormEdit } from "../data/use-form-edit.ts";
import { EditForm } from "../ui/edit-form.tsx";
import { ListField, NumberField, TextField } from "../ui/fields.tsx";

const CATEGORIES = ["preference", "decision", "lesson", "fact"];

type Values = Partial<Pick<Memory, "text" | "category" | "importance" | "tags">>;

function valuesOf({ text, category, importance, tags }: Memory): Values {
  return { text, category, importance, tags };
}

interface Props {
  space: string;
  old?: Memory;
  onSaved(): void;
  close(): void;
}

export function MemoryForm({ space, old, onSaved, close }: Props): VNode {
  const { memories } = useSession().client;

  /** A correction is a new memory, and that is the one to change. */
  async function latest(id: string): Promise<Memory> {
    const memory = await memories.get(id, { space });
    return memory.supersededBy ? latest(memory.supersededBy).catch(() => memory) : memory;
  }
  const { data: stored = old } = useQuery({
    queryKey: ["memory", space, old?.id],
    queryFn: () => latest(String(old?.id)),
    enabled: old !== undefined,
  });
  const edit = useFormEdit<Values>(`memory ${space} ${old?.id ?? ""}`, stored ? valuesOf(stored) : {});
  const { at } = edit;

  async function save(onto: Onto<Values>): Promise<unknown> {
    if (!old) return memories.add({ text: "", ...edit.value }, { space });
    const now = await latest(old.id);
    const values = { tags: [], ...onto(valuesOf(now)) };
    if (values.importance === undefined)
      throw wrongField("importance", "Every memory has one. Enter a number from 0 to 1: the usual is 0.5.");
    if (values.category === undefined)
      throw wrongField("category", 'Every memory has one. The usual is "fact".');
    return memories.update(now.id, changesOf(valuesOf(now), values), { space });
  }

  return (
    <EditForm edit={edit} submit="Save" onSave={save} onSaved={onSaved} close={close}>
      <TextField label="Memory" required rows={3} placeholder="Prefers trains to flights." {...at("text")} />
      <div class="fields">
        <TextField label="Category" placeholder="fact" suggestions={CATEGORIES} {...at("category")} />
        <NumberField label="Importance" placeholder="From 0 to 1" {...at("importance")} />
      </div>
      <ListField label="Tags" placeholder="travel, work" {...at("tags")} />
    </EditForm>
  );
}
