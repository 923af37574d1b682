export const LIMITS = {
  fileBytes: 8 * 2 ** 20,
  nesting: 64,
  /** Words, marks and gaps. The YAML library keeps them all. */
  tokens: 2_000_000,
  /** Counted with every alias spelled out. */
  values: 1_000_000,
  nodes: 10_000,
  subWorkflowDepth: 16,
  nameLength: 100,
  concurrency: 1_024,
  /** Each copy is a thread. */
  parallel: 64,
  mistakes: 200,
} as const;
