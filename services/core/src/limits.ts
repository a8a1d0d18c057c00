const KiB = 1024;
const MiB = 1024 * KiB;

/** Every fixed limit. docs/limits.md says what each bounds, and a test holds that page to this table. */
export const limits = {
  headerBytes: 16 * KiB,
  /** Twice a spec, for the indentation and escapes that a caller's JSON may have beyond ours. */
  jsonBodyBytes: 32 * MiB,
  publicBodyBytes: 16 * KiB,
  jsonDepth: 64,
  jsonEntries: 100_000,
  jsonParts: 2_200_000,
  yamlTokens: 1_000_000,
  yamlAliases: 100,
  inputFileBytes: 128 * MiB,
  receiptSignatures: 16,

  publicRequestsPerMinute: 6000,
  oauthRequestsPerMinute: 1200,
  registrationsPerMinute: 60,
  signInsPerMinute: 60,
  companySignInsPerMinute: 600,
  passwordTriesPerMinute: 10,
  accountTriesPerMinute: 50,

  specBytes: 16 * MiB,
  idempotencyKeyLength: 255,
  waitSeconds: 300,
  listPageRuns: 100,
  resumes: 10,
  blobBytes: 2048 * MiB,
  artifactPageBytes: MiB,
  stateValueBytes: 4 * MiB,

  archiveBytes: 512 * MiB,
  archiveUnpackedBytes: 2048 * MiB,
  archiveEntries: 500_000,
  archivePathLength: 4096,
  pathLength: 1024,
  commandWords: 256,
  wordLength: 8192,
  variables: 1000,
  mustPassNames: 10_000,
  testNameLength: 1024,
  allowedTestPaths: 1000,
  patchedBytes: 256 * MiB,
  patchedLines: 3_000_000,
  hunkComparisons: 20_000_000,
  prepareSeconds: 1500,
  testSeconds: 7200,
  reportsBytes: 128 * MiB,

  promptLength: 1_000_000,
  labelLength: 10_000,
  subtasks: 50,
  routedSubtasks: 256,
  dependencies: 4096,
  members: 8,
  attempts: 16,
  repairs: 5,
  callsAtOnce: 64,
  modelCalls: 10_000,
  modelSeconds: 7200,
  modelReplyBytes: 600_000,

  documentFileBytes: 50 * MiB,
  docxUnpackedBytes: 256 * MiB,
  documentLength: 8_000_000,
  documentIdLength: 512,
  documentsAtOnce: 1000,
  metadataFields: 32,
  metadataLength: 200,
  parseSeconds: 120,
  parseMemoryBytes: 1024 * MiB,
  queryLength: 4096,
  filterValues: 100,
  hits: 100,

  mathItems: 256,
  mathSeconds: 3600,
  coefficients: 128,
  phiOrder: 64,
  fPhiOrder: 24,
  matrixSize: 64,
  graphNodes: 256,
  graphEdges: 512,
  graphSegments: 10_000,
  graphCrossings: 500,
} as const;

/** The limits that an administrator sets: each variable, with its default. */
export const defaultLimits = {
  RUNASSAY_REQUESTS_PER_MINUTE: 60_000,
  RUNASSAY_OPEN_REQUESTS: 2000,
  RUNASSAY_CONNECTIONS: 8000,
  RUNASSAY_LIMIT_MEMORY_MB: 8192,
  RUNASSAY_LIMIT_PROCESSES: 512,
  RUNASSAY_LIMIT_OUTPUT_MB: 256,
  RUNASSAY_MATH_SECONDS: 120,
  RUNASSAY_MATH_BUILD_SECONDS: 600,
  RUNASSAY_MATH_MEMORY_MB: 2048,
  RUNASSAY_MATH_PROCESSES: 64,
  RUNASSAY_MATH_OUTPUT_MB: 32,
} as const;

export function formatBytes(bytes: number): string {
  if (bytes >= MiB) return `${Number((bytes / MiB).toFixed(1))} MiB`;
  return bytes >= KiB && bytes % KiB === 0 ? `${bytes / KiB} KiB` : `${bytes} bytes`;
}
