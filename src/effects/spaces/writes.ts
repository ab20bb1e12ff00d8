// An effect that writes objects. It drafts them first, and they are stored in the transaction of its own record.

import { z } from "zod";
import { strict } from "../../base/strict.ts";
import { writableSpace } from "../../spaces/access.ts";
import { clientIds } from "../../spaces/client-id.ts";
import { writeDraft } from "../../spaces/drafting.ts";
import type { Writer } from "../../spaces/writer.ts";
import { defineEffect, type Effect, type EffectContext } from "../effect.ts";

export const spaceRef = z.string("expected a space's name first, such as the global `space`").max(200);
export const objectId = z.string("expected an object's id").max(200);

export type InputOf<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>> & { space: string };

type DefineWrite = <Shape extends z.ZodRawShape>(
  name: string,
  shape: Shape,
  describe: (input: InputOf<Shape>) => string,
  write: (writer: Writer, input: InputOf<Shape>, context: EffectContext) => Promise<unknown>,
) => Effect;

export function spaceWrites(): DefineWrite {
  const clientIdOf = clientIds();
  return (name, shape, describe, write) =>
    defineEffect({
      name,
      class: "mutate",
      cost: "metered",
      input: strict({ ...shape, space: spaceRef }) as unknown as z.ZodType<InputOf<typeof shape>>,
      label: (input) => `${describe(input)} in ${input.space}`,
      transact: (input, context, commit) =>
        writeDraft({
          store: context.store,
          owner: context.space,
          space: (db) => writableSpace(db, context.space, input.space),
          async prepare(draft) {
            const { Writer } = await import("../../spaces/writer.ts");
            const { rootId: origin, timezone } = context;
            const author = { origin, clientId: clientIdOf(draft.space), now: context.now(), timezone };
            return write(new Writer(draft, author), input, context);
          },
          commit: (change, output) => commit(change, { output }),
        }),
    });
}
