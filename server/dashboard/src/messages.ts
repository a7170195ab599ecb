// The parts of the API's messages that the dashboard reads, as protobuf writes them in JSON.
// proto/kernelgraph/v1 documents each field.

/** A 64-bit integer. */
export type Count = string;
/** NaN and the infinities come as text. */
export type Double = number | string;
/** An enumerator, such as STATE_PASS. */
export type Enum = string;

export interface Scope {
  build?: string;
  newest?: boolean;
  all?: boolean;
}

export interface Pulse {
  version: string;
  empty: boolean;
  on_files: boolean;
  default_scope: Scope;
  open_jobs: Count;
}

export interface Problem {
  file: string;
  line: number;
  column: number;
  message: string;
}

export interface Cell {
  kernel: string;
  host: string;
  check: Enum;
  state: Enum;
  reason: string;
  remedy: string;
  flaky: boolean;
  reused: boolean;
  attested: boolean;
}

export interface Gate {
  verdict: Enum;
  exit_code: number;
  scope: Scope;
  stats: { receipt_files: Count; witnesses: Count; builds: Count; ledgers: Count; ledger_results: Count };
  untimed_kernels: Count;
  counts: { check: Enum; state: Enum; cells: Count }[];
  reused_cells: Count;
  flaky_cells: Count;
  attested_cells: Count;
  changes: string[];
  refused: Problem[];
  blockers: string[];
  orphans: { name: string; rows: Count; first_document: string; nearest: string }[];
  orphan_names: Count;
  warnings: Problem[];
  notes: string[];
  unclaimed_contracts: string[];
  cells: Cell[];
}

export interface MatrixRow {
  kernel: string;
  states: Enum[];
  families: string[];
}

export interface Matrix {
  gate: Gate;
  columns: { host: string; check: Enum }[];
  rows: MatrixRow[];
}

export interface Build {
  sha: string;
  rows: Count;
  hosts: string[];
}

export interface Kernel {
  id: string;
  names: string[];
  reference: string;
  required_hosts: string[];
  entries: string[];
  tags: string[];
  revision: string;
  min_cos: number;
  maxdiff_limit: number;
  max_ratio: number;
  exemption: string;
  contract?: Contract;
  is_contract: boolean;
  tests: string[];
  benchmarks: string[];
  sources: string[];
  max_registers?: number;
}

export interface Contract {
  file: string;
  line: number;
  name: string;
  revision: string;
  entry_point: string;
  determinism: string;
  blurb: string;
  inputs: { name: string; dtypes: string[] }[];
  outputs: { name: string; dtype_rule: string }[];
  flops: string;
  bytes_moved: string;
  claims: { name: string; bound?: Double }[];
}

export interface Verification {
  document: string;
  index: number;
  backend: string;
  dtypes: string[];
  claim: string;
  bound?: Double;
  state: Enum;
  time?: string;
  objection: string;
}

export interface Description {
  contracts: string[];
  unsafe_free?: boolean;
  bounds_checked?: boolean;
  manifest: string;
  signature: string;
  safety_notes: string;
  reference_source: string;
}

export interface Environment {
  device: string;
  backend: string;
  driver: string;
}

export interface Entry {
  document: string;
  row_index: number;
  build: string;
  row: {
    host: string;
    cos?: Double;
    maxdiff?: Double;
    time_us?: Double;
    baseline_us?: Double;
    case_name: string;
    entries: string[];
    findings: string[];
    environment: Environment;
  };
  parity?: { state: Enum; reason: string };
  timing?: { state: Enum; reason: string };
  counts: boolean;
  objection: string;
}

export interface History {
  kernel: Kernel;
  declared: boolean;
  entries: Entry[];
  total_entries: Count;
  builds_left_out: Count;
  verifications: Verification[];
  verified_revision: string;
  changes: { field: string; before: string; now: string }[];
}

export interface Finding {
  name: string;
  message: string;
  case_name: string;
  replay: string;
}

export interface Excerpt {
  lines: string[];
  first_line: number;
  total_lines: number;
  first_marked_line: number;
  last_marked_line: number;
  row_json: string;
  findings: Finding[];
}

export interface Change {
  kind: Enum;
  kernel: string;
  host: string;
  check: Enum;
  before: Enum;
  after: Enum;
  reason: string;
  times?: { case_name: string; before_us: number; after_us: number };
}

export interface Side {
  build: string;
  verdict: Enum;
  refused: Problem[];
  blockers: string[];
}

export interface Comparison {
  before: Side;
  after: Side;
  still_failing: Count;
  still_unproven: Count;
  changes: Change[];
}

export interface Job {
  submitted_by: string;
  id: Count;
  build: string;
  kernel: string;
  host: string;
  state: Enum;
  attempts: number;
  submitted: string;
  started?: string;
  ended?: string;
  worker: string;
  receipt: string;
  note: string;
}

export interface Capability {
  name: string;
  kind: string;
  available: boolean;
  why: string;
  evidence: string;
  provenance: string;
  remedy: string;
}

export interface Device {
  index: number;
  environment: Environment;
  architecture: string;
  capabilities: Capability[];
  fault: string;
}

export interface Worker {
  project: string;
  id: string;
  host: string;
  machine: string;
  devices: Device[];
  draining: boolean;
  online: boolean;
  last_seen?: string;
}

export interface Token {
  id: string;
  name: string;
  project: string;
}

/** What each route under api/v1 answers. */
export interface Answers {
  session: Token;
  pulse: Pulse;
  projects: { projects: string[] };
  builds: { builds: Build[] };
  kernels: { kernels: Kernel[] };
  gate: Gate;
  matrix: Matrix;
  kernel: Description;
  history: History;
  document: Excerpt;
  compare: Comparison;
  jobs: { jobs: Job[] };
  workers: { workers: Worker[] };
}
