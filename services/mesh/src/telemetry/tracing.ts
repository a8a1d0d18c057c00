import { context, propagation, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { W3CTraceContextPropagator } from "@opentelemetry/core";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BatchSpanProcessor, TracerProvider, type SpanExporter } from "@opentelemetry/sdk-trace";
import { version } from "../installation.ts";

/** Where OTLP/HTTP traces go, by OpenTelemetry's own variables. */
export function otlpTracesUrl(env: NodeJS.ProcessEnv): string | undefined {
  const base = env.OTEL_EXPORTER_OTLP_ENDPOINT?.replace(/\/$/, "");
  return env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || (base ? `${base}/v1/traces` : undefined);
}

async function otlpExporter(env: NodeJS.ProcessEnv): Promise<SpanExporter | undefined> {
  const url = otlpTracesUrl(env);
  if (!url) return undefined;
  const { OTLPTraceExporter } = await import("@opentelemetry/exporter-trace-otlp-http");
  return new OTLPTraceExporter({ url });
}

/** Starts tracing for the process. With nowhere to send them, spans still give log lines their trace id. */
export async function startTracing(
  service: string,
  env: NodeJS.ProcessEnv,
  ownExporter?: SpanExporter,
): Promise<AsyncDisposable> {
  const exporter = ownExporter ?? (await otlpExporter(env));
  const provider = new TracerProvider({
    resource: resourceFromAttributes({ "service.name": `runassay-${service}`, "service.version": version }),
    spanProcessors: exporter ? [new BatchSpanProcessor({ exporter, scheduledDelayMillis: 1000 })] : [],
  });
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  propagation.setGlobalPropagator(new W3CTraceContextPropagator());
  trace.setGlobalTracerProvider(provider);
  // Losing the last spans is no reason to fail a shutdown.
  return { [Symbol.asyncDispose]: () => provider.shutdown().catch(() => undefined) };
}
