const MiB = 1024 * 1024;

/** Limits that hold for every kind. A kind's own limits stand beside its schema. */
export const limits = {
  specBytes: 16 * MiB,
  archiveBytes: 512 * MiB,
  archiveUnpackedBytes: 2048 * MiB,
  archiveEntries: 500_000,
  blobBytes: 2048 * MiB,
  artifactPageBytes: MiB,
  stateValueBytes: 4 * MiB,
  listPageRuns: 100,
  waitSeconds: 300,
  idempotencyKeyLength: 255,
  /** A run whose engine is lost goes back to the queue this many times. */
  resumes: 10,
} as const;

export function formatBytes(bytes: number): string {
  return bytes >= MiB ? `${Number((bytes / MiB).toFixed(1))} MiB` : `${bytes} bytes`;
}
