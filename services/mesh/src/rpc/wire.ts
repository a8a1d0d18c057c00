import { Metadata, status, type MethodDefinition, type StatusObject } from "@grpc/grpc-js";
import { isErrorCode, limits, RunassayError, type ErrorCode } from "@runassay/core";
import type { Codec, Definition, Method } from "./contract.ts";

/** A spec is escaped at most once more on its way, and a finished batch can be as large. */
const messageBytes = 4 * limits.specBytes;

export const channelOptions = {
  "grpc.max_receive_message_length": messageBytes,
  "grpc.keepalive_time_ms": 10_000,
  "grpc.keepalive_timeout_ms": 10_000,
  "grpc.enable_channelz": 0,
};

/** The DNS name in a service's certificate. It is the same wherever the service is installed. */
export function identityOf(service: string): string {
  return `${service}.mesh.runassay`;
}

function serializer(codec: Codec<unknown>): (message: unknown) => Buffer {
  return (message) => {
    const bytes = codec.encode(message).finish();
    return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  };
}

export function wireMethod(definition: Definition, method: Method): MethodDefinition<unknown, unknown> {
  return {
    path: `/${definition.fullName}/${method.name}`,
    requestStream: method.requestStream,
    responseStream: method.responseStream,
    requestSerialize: serializer(method.requestType),
    requestDeserialize: (bytes) => method.requestType.decode(bytes),
    responseSerialize: serializer(method.responseType),
    responseDeserialize: (bytes) => method.responseType.decode(bytes),
  };
}

const statuses: Record<ErrorCode, status> = {
  INVALID_INPUT: status.INVALID_ARGUMENT,
  MODEL_KEY_REQUIRED: status.FAILED_PRECONDITION,
  UNAUTHENTICATED: status.UNAUTHENTICATED,
  FORBIDDEN: status.PERMISSION_DENIED,
  NOT_FOUND: status.NOT_FOUND,
  CONFLICT: status.ALREADY_EXISTS,
  LEASE_LOST: status.ABORTED,
  TOO_LARGE: status.RESOURCE_EXHAUSTED,
  RATE_LIMITED: status.RESOURCE_EXHAUSTED,
  QUOTA_EXCEEDED: status.RESOURCE_EXHAUSTED,
  INTERNAL: status.INTERNAL,
  CORRUPT_DATA: status.DATA_LOSS,
  UNAVAILABLE: status.UNAVAILABLE,
  SEARCH_UNAVAILABLE: status.UNAVAILABLE,
};

const codeKey = "runassay-code";

export function toStatus(error: RunassayError): StatusObject {
  const metadata = new Metadata();
  metadata.set(codeKey, error.code);
  return { code: statuses[error.code], details: error.message, metadata };
}

/** A failure without our code came from the transport, so the call may be worth another try. */
export function fromStatus(service: string, cause: unknown): RunassayError {
  if (cause instanceof Error && "metadata" in cause && cause.metadata instanceof Metadata) {
    const [code] = cause.metadata.get(codeKey);
    if (isErrorCode(code) && "details" in cause) return new RunassayError(code, String(cause.details));
  }
  return new RunassayError("UNAVAILABLE", `The ${service} service did not answer. Try again.`, { cause });
}
