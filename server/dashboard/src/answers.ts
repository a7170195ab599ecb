// What each route under api/v1 answers. The build generates the messages' types from proto/kernelgraph/v1.
import type * as v1 from "#messages";

/** The server always sends these parts of a message, though protobuf lets it leave out any. */
type With<Message, Parts extends keyof Message> = Message & { [Part in Parts]: NonNullable<Message[Part]> };

export type Scope = Partial<v1.Scope>;
export type Pulse = With<v1.GetPulseResponse, "default_scope">;
export type Gate = With<v1.GateResponse, "scope" | "stats">;
export type Matrix = v1.GetMatrixResponse & { gate: Gate };
export type Entry = v1.GetHistoryResponse_Entry & { row: With<v1.Row, "environment"> };
export type History = With<Omit<v1.GetHistoryResponse, "entries">, "kernel"> & { entries: Entry[] };
export type Comparison = With<v1.CompareBuildsResponse, "before" | "after">;
export type Device = With<v1.Worker_Device, "environment">;
export type Worker = Omit<v1.Worker, "devices"> & { devices: Device[] };

export interface Answers {
  session: v1.Token;
  pulse: Pulse;
  projects: v1.ListProjectsResponse;
  builds: v1.ListBuildsResponse;
  coverage: v1.ListCoverageResponse;
  kernels: v1.ListKernelsResponse;
  gate: Gate;
  matrix: Matrix;
  kernel: v1.DescribeKernelResponse;
  history: History;
  document: v1.GetDocumentResponse;
  compare: Comparison;
  jobs: v1.ListJobsResponse;
  workers: { workers: Worker[] };
}
