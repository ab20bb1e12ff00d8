// Behind `webSearch@v1`: one query.

import { z } from "zod";
import { localDay } from "../../base/local-time.ts";
import { shown, strict } from "../../base/strict.ts";
import type { Db } from "../../store/schema.ts";
import { scrubValue } from "../../store/scrubbing.ts";
import { defineEffect, type Effect, type EffectContext } from "../effect.ts";
import { inRun, type Owner } from "../llm/choice.ts";
import type { ModelRequest } from "../llm/messages.ts";
import type { Model } from "../llm/providers.ts";
import type { Receiver } from "../llm/stream.ts";
import { chooseSearch, toSearcher } from "./choice.ts";
import { groundedSearch } from "./grounded.ts";
import { searxng } from "./searxng.ts";

const MAX_QUERY_CHARS = 2000;

/** Calls a model within the run's limit on tokens. */
type Metered = (
  model: Model,
  request: ModelRequest,
  context: EffectContext,
  listeners: Pick<Receiver, "observe">,
) => Promise<unknown>;

export function webSearchEffect(db: Db, owner: Owner, call: Metered): Effect {
  return defineEffect({
    name: "web.search",
    class: "read",
    cost: "outside",
    input: strict({ query: z.string().trim().min(1, "expected some text").max(MAX_QUERY_CHARS) }),
    label: ({ query }) => `web search ${shown(query)}`,
    async run({ query }, context) {
      const own = inRun(owner, context);
      const searcher = await toSearcher(await chooseSearch(db, owner, context), own);
      const { config, secrets } = own;
      if (searcher instanceof URL) {
        return searxng(searcher, query, { network: config.network, secrets, work: context.work });
      }
      const today = localDay(context.now(), context.timezone);
      const findings = await groundedSearch(searcher, query, today, (request, observe) =>
        call(searcher, request, context, { observe }),
      );
      return scrubValue((await secrets.scrubber()).from(new URL(searcher.baseUrl)), findings, context.work);
    },
  });
}
