// The queue: what runs, what waits and why, and what has ended lately.
import type { Job } from "#messages";
import { type Child, h } from "../dom";
import { abbreviated, duration, moment, nameOf } from "../format";
import { linkTo } from "../place";
import { chip, type Tone } from "../states";
import { documentLink, kernelLink, prose, table } from "../widgets";

/** A job that is done is not green: whether its kernel passed is for the gate to say. */
export const JOB_LOOKS: Record<string, [icon: string, tone: Tone]> = {
  running: ["running", "doubtful"],
  queued: ["stale", "plain"],
  done: ["exempt", "plain"],
  broken: ["fail", "bad"],
  refused: ["unsupported", "doubtful"],
  cancelled: ["not-applicable", "plain"],
};

function cellsOf(job: Job): Child[] {
  const state = nameOf(job.state);
  const [icon, tone] = JOB_LOOKS[state] ?? ["missing", "doubtful"];
  const took = job.started && job.ended && duration((Date.parse(job.ended) - Date.parse(job.started)) * 1000);
  const details = [
    job.submitted_by && `by ${job.submitted_by}`,
    job.worker && `on ${job.worker}`,
    took && `took ${took}`,
    job.attempts > 1 && `attempt ${job.attempts}`,
  ];
  return [
    job.id,
    chip(icon, state, tone),
    kernelLink(job.kernel, { host: job.host, build: job.build, rows: "" }),
    job.host,
    h("a.sha", { href: linkTo("./", { build: job.build, rows: "" }) }, abbreviated(job.build)),
    h("span.quiet", null, job.submitted && moment(job.submitted)),
    [
      job.note && h("p.log", null, prose(job.note)),
      job.receipt && [documentLink(job.receipt, { build: "", row: 0 }, "receipt"), " "],
      h("span.quiet", null, details.filter(Boolean).join(", ")),
    ],
  ];
}

export function jobsTable(jobs: Job[], shown: { rows: number }): HTMLElement {
  const inState = (...states: string[]) => jobs.filter((job) => states.includes(nameOf(job.state)));
  const open = [...inState("running"), ...inState("queued").reverse()];
  const ended = inState(...Object.keys(JOB_LOOKS).slice(2));
  const headings = ["Job", "State", "Kernel", "Host", "Build", "Submitted", "Details"];
  return table(headings, [...open, ...ended], cellsOf, shown);
}
