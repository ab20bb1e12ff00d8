import { z } from "zod";
import { kernelName } from "../../api/arguments.ts";
import { derivedId } from "../../base/ids.ts";
import { strict } from "../../base/strict.ts";
import type { KernelSummary } from "../../client/types.ts";
import { kernelId } from "../../runs/kernel-id.ts";
import type { KernelChoice } from "../../runs/request.ts";
import { waitMs } from "../launches.ts";
import { defineRoute, type Route, type Service } from "../route.ts";
import { resultSchema, time, whole } from "../schemas.ts";
import { allowedLimits, givenLimits, givenZone } from "../values.ts";

const cellSchema = strict({
  code: z.string(),
  kernel: kernelName
    .optional()
    .describe("A kernel that is kept. With neither this nor scratch: a fresh one."),
  scratch: kernelName
    .optional()
    .describe("A key of the caller's, for a kernel that is kept until it is closed."),
  limits: givenLimits,
  timezone: givenZone,
  waitMs,
}).refine(
  ({ kernel, scratch }) => kernel === undefined || scratch === undefined,
  "give kernel or scratch, not both",
);

const kernelSchema = z.object({
  name: z.string(),
  cells: z.int(),
  usedAt: time,
}) satisfies z.ZodType<KernelSummary>;

function scratchKernel(space: string, key: string): KernelChoice {
  return { id: derivedId("kernel", space, "scratch", key) };
}

export function kernelRoutes({ system, launches }: Service): Route[] {
  const { store, runs, config } = system;

  return [
    defineRoute({
      method: "POST",
      path: "/cells",
      summary: "Run a cell",
      access: "run",
      body: cellSchema,
      takesKey: true,
      reply: resultSchema,
      mayAccept: true,
      handle(call) {
        const { space, body } = call;
        const { code: source, kernel: name, scratch, timezone } = body;
        const limits = allowedLimits(call, config.limits, body.limits);
        const unnamed = scratch === undefined ? undefined : scratchKernel(space, scratch);
        const kernel = name === undefined ? unnamed : { id: kernelId(space, name), name };
        return launches.start(call, body.waitMs, (fixed) =>
          runs.start({ task: { kind: "cell", source }, kernel, space, limits, timezone, ...fixed }),
        );
      },
    }),
    defineRoute({
      method: "GET",
      path: "/kernels",
      summary: "List the named kernels, the last used first",
      access: "read",
      query: strict({ limit: whole(1, 10_000).default(100) }),
      reply: z.array(kernelSchema),
      async handle({ space, query }) {
        const rows = await store.db
          .selectFrom("kernels")
          .select(["name", "runs", "used_at"])
          .where("space", "=", space)
          // A chat's loop has a name too, and no cell can be run in it.
          .where("name", "not like", "turn of %")
          .$narrowType<{ name: string }>()
          .orderBy("used_at", "desc")
          .limit(query.limit)
          .execute();
        return rows.map(({ name, runs, used_at }) => ({
          name,
          cells: runs,
          usedAt: new Date(used_at).toISOString(),
        }));
      },
    }),
    defineRoute({
      method: "DELETE",
      path: "/scratch/:key",
      summary: "Close a scratch kernel, so that retention may remove it",
      access: "run",
      params: z.object({ key: kernelName }),
      handle: ({ space, params }) => runs.closeKernel(scratchKernel(space, params.key)),
    }),
  ];
}
