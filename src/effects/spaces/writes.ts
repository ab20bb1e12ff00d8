// An effect that writes objects, in the transaction of its own record.

import { z } from "zod";
import { strict } from "../../base/strict.ts";
import { defineEffect, type Effect } from "../../runs/effect.ts";
import { writableSpace } from "../../spaces/access.ts";
import { clientIds } from "../../spaces/client-id.ts";
import type { Writer } from "../../spaces/writer.ts";
import type { Tx } from "../../store/schema.ts";

export const spaceRef = z.string("expected a space's name first, such as the global `space`").max(200);
export const objectId = z.string("expected an object's id").max(200);

export type InputOf<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>> & { space: string };

export interface Place {
  tx: Tx;
  /** The space that is written to. */
  spaceId: string;
  /** The name of the caller's working space. */
  working: string;
  timezone: string;
}

type DefineWrite = <Shape extends z.ZodRawShape>(
  name: string,
  shape: Shape,
  describe: (input: InputOf<Shape>) => string,
  write: (writer: Writer, input: InputOf<Shape>, place: Place) => Promise<unknown>,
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
      prepare: () => import("../../spaces/writer.ts"),
      async commit(input, context, tx, { Writer }) {
        const space = await writableSpace(tx, context.space, input.space);
        const { rootId: origin, timezone } = context;
        const author = { origin, clientId: clientIdOf(space), now: context.now(), timezone };
        const place = { tx, spaceId: space.id, working: context.space, timezone };
        return write(new Writer(tx, space.id, author), input, place);
      },
    });
}
