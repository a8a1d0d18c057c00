import { metrics, type Meter } from "@opentelemetry/api";

/** In a cluster, what is made with it shows at `/metrics` on the health port. Locally it costs nothing. */
export function meter(): Meter {
  return metrics.getMeter("runassay");
}
