import type { RequestListener } from "node:http";
import { metrics } from "@opentelemetry/api";
import { PrometheusExporter } from "@opentelemetry/exporter-prometheus";
import { MeterProvider } from "@opentelemetry/sdk-metrics";
import { meter } from "./meter.ts";

/** Starts metrics for the process, and gives the handler that Prometheus reads. Instruments made earlier stay dead. */
export function startMetrics(): RequestListener {
  const exporter = new PrometheusExporter({
    preventServerStart: true,
    withoutScopeInfo: true,
    withoutTargetInfo: true,
  });
  metrics.setGlobalMeterProvider(new MeterProvider({ readers: [exporter] }));
  meter()
    .createObservableGauge("process_resident_memory_bytes", { description: "Memory that the process holds." })
    .addCallback((gauge) => gauge.observe(process.memoryUsage.rss()));
  return (request, response) => exporter.getMetricsRequestHandler(request, response);
}
