// Sends the spans of each run that ends in this process to an OTLP collector.

import { ROOT_CONTEXT, SpanStatusCode, TraceFlags, type Tracer, trace } from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import { BasicTracerProvider, BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { messageOf } from "../base/errors.ts";
import { version } from "../base/version.ts";
import type { Monitor } from "../runs/monitor.ts";
import { agentOf } from "../runs/scheduling/quotas.ts";
import { readTrace } from "../runs/stored/traces.ts";
import type { RunIdentity } from "../runs/table.ts";
import { type Plan, scopeOf } from "../runs/trace/records.ts";
import type { Db } from "../store/schema.ts";
import { type ExportedSpan, spansOf, traceIdOf } from "./spans.ts";

/** Past these, spans are dropped, so that a slow collector costs neither memory nor time. */
const MAX_QUEUED_SPANS = 20_000;
const MAX_QUEUED_RUNS = 1000;

export class SpanExporter {
  private readonly db: Db;
  private readonly provider: BasicTracerProvider;
  private readonly tracer: Tracer;
  /** The SDK asks for these as a span starts. */
  private next = { traceId: "", spanId: "" };
  private reading: Promise<void> = Promise.resolve();
  private queuedRuns = 0;

  /** `url` is that of the collector's traces, such as http://localhost:4318/v1/traces. */
  constructor(url: string, monitor: Monitor, db: Db) {
    const own = resourceFromAttributes({ "service.name": "anyrt", "service.version": version });
    const processor = new BatchSpanProcessor(new OTLPTraceExporter({ url }), {
      maxQueueSize: MAX_QUEUED_SPANS,
    });
    this.db = db;
    this.provider = new BasicTracerProvider({
      resource: own.merge(detectResources({ detectors: [envDetector] })),
      spanProcessors: [processor],
      idGenerator: { generateTraceId: () => this.next.traceId, generateSpanId: () => this.next.spanId },
    });
    this.tracer = this.provider.getTracer("anyrt", version);
    monitor.on("run", ({ row, plan, result }) => {
      if (result.status === "suspended" || this.queuedRuns >= MAX_QUEUED_RUNS) return;
      this.queuedRuns += 1;
      this.reading = this.reading
        .then(() => this.export(row, plan))
        .catch(warn)
        .finally(() => this.queuedRuns--);
    });
  }

  async close(): Promise<void> {
    await this.reading;
    await this.provider.shutdown().catch(warn);
  }

  private async export(row: RunIdentity, plan: Plan): Promise<void> {
    const agent = agentOf({ scope: scopeOf(plan) });
    const traceId = traceIdOf(row);
    for (const span of spansOf(await readTrace(this.db, row.id), agent)) this.send(traceId, span);
  }

  private send(traceId: string, { id, parentId, name, attributes, ...span }: ExportedSpan): void {
    this.next = { traceId, spanId: id };
    const parent = parentId
      ? trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId: parentId, traceFlags: TraceFlags.SAMPLED })
      : ROOT_CONTEXT;
    const started = this.tracer.startSpan(name, { startTime: new Date(span.startedAt), attributes }, parent);
    if (span.failed) started.setStatus({ code: SpanStatusCode.ERROR });
    started.end(new Date(span.endedAt));
  }
}

function warn(error: unknown): void {
  process.emitWarning(`Spans were not exported: ${messageOf(error)}`, "AnyrtWarning");
}
