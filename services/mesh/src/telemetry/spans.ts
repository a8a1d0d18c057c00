import { context, propagation, ROOT_CONTEXT, SpanStatusCode, trace, type Attributes } from "@opentelemetry/api";

export interface SpanOptions {
  /** The parent, when it is in another process or was stored. By default, the active span. */
  traceparent?: string | undefined;
  attributes?: Attributes;
}

export function inSpan<T>(name: string, options: SpanOptions, work: () => Promise<T>): Promise<T> {
  const { traceparent, attributes } = options;
  const parent = traceparent ? propagation.extract(ROOT_CONTEXT, { traceparent }) : context.active();
  return trace.getTracer("runassay").startActiveSpan(name, { attributes }, parent, async (span) => {
    try {
      return await work();
    } catch (error) {
      span.setStatus({ code: SpanStatusCode.ERROR });
      throw error;
    } finally {
      span.end();
    }
  });
}

/** Runs polling that would only clutter the active trace. */
export function untraced<T>(work: () => T): T {
  return context.with(ROOT_CONTEXT, work);
}

export function currentTraceparent(): string | undefined {
  const carrier: { traceparent?: string } = {};
  propagation.inject(context.active(), carrier);
  return carrier.traceparent;
}
