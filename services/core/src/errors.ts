const httpStatuses = {
  INVALID_INPUT: 400,
  MODEL_KEY_REQUIRED: 400,
  UNAUTHENTICATED: 401,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  CONFLICT: 409,
  LEASE_LOST: 409,
  TOO_LARGE: 413,
  RATE_LIMITED: 429,
  QUOTA_EXCEEDED: 429,
  INTERNAL: 500,
  CORRUPT_DATA: 500,
  UNAVAILABLE: 503,
  SEARCH_UNAVAILABLE: 503,
} as const;

export type ErrorCode = keyof typeof httpStatuses;

export function isErrorCode(value: unknown): value is ErrorCode {
  return typeof value === "string" && Object.hasOwn(httpStatuses, value);
}

/** `message` is safe to show callers; `cause` is for logs only. */
export class RunassayError extends Error {
  override readonly name = "RunassayError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }

  get httpStatus(): (typeof httpStatuses)[ErrorCode] {
    return httpStatuses[this.code];
  }

  static from(cause: unknown): RunassayError {
    if (cause instanceof RunassayError) return cause;
    return new RunassayError("INTERNAL", "Internal error. The server's log has the cause.", { cause });
  }
}

export function hasCode(error: unknown, code: ErrorCode): error is RunassayError {
  return error instanceof RunassayError && error.code === code;
}
