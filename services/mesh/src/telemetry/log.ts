import { trace } from "@opentelemetry/api";
import { RunassayError } from "@runassay/core";
import pino from "pino";

export type Log = pino.Logger;

/** JSON lines, each with the id of the trace that it was written in. Standard error is the default. */
export function createLog(service: string, level: string, destination: number | string = 2): Log {
  return pino(
    {
      level,
      base: { service },
      serializers: { err: pino.stdSerializers.errWithCause },
      mixin: () => ({ trace_id: trace.getActiveSpan()?.spanContext().traceId }),
    },
    pino.destination({ dest: destination, sync: true }),
  );
}

/** Gives the error to show a caller, and logs its cause if the fault is the server's. */
export function reportError(log: Log, cause: unknown): RunassayError {
  const error = RunassayError.from(cause);
  if (error.httpStatus >= 500) log.error({ err: cause }, "a call failed");
  return error;
}
