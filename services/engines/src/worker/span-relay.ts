import { ExportResultCode } from "@opentelemetry/core";
import { JsonTraceSerializer } from "@opentelemetry/otlp-transformer";
import type { SpanExporter } from "@opentelemetry/sdk-trace";
import type { Leases } from "@runassay/mesh";

/** Sends spans by way of the orchestrator, the one service that every engine pod can reach. */
export function spanRelay(leases: Leases): SpanExporter {
  return {
    export(spans, done) {
      const otlp = JsonTraceSerializer.serializeRequest(spans) ?? new Uint8Array();
      leases.exportSpans({ otlp }, { signal: AbortSignal.timeout(3000) }).then(
        () => done({ code: ExportResultCode.SUCCESS }),
        () => done({ code: ExportResultCode.FAILED }),
      );
    },
    shutdown: () => Promise.resolve(),
  };
}
