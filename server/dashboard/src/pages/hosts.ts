import type { Job } from "#messages";
import { getAll } from "../api";
import { h, Region } from "../dom";
import { byName, counted, groupBy, nameOf } from "../format";
import { hostCard } from "../hosts/host_card";
import { JOB_LOOKS, jobsTable } from "../hosts/jobs_table";
import { parameter, remember } from "../place";
import { chosenScope } from "../scope";
import type { View } from "../view";
import { type Choice, command, menu, notice, prose } from "../widgets";
import { workerCommand } from "../commands";

export function hostsView(): View {
  const hostsRegion = new Region(h("section"));
  const jobsRegion = new Region(h("section.jobs"));
  const shown = { rows: 0 };

  function showJobs(jobs: Job[]): void {
    const state = parameter("state");
    const choices = Object.keys(JOB_LOOKS).map((name): Choice => [name, name]);
    const fitting = jobs.filter((job) => !state || nameOf(job.state) === state);
    const choose = (chosen: string) => {
      remember({ state: chosen });
      showJobs(jobs);
    };
    const none =
      jobs.length > 0
        ? "No job is in this state."
        : "No jobs yet. `kernelgraph gate --probe` queues one for each cell that lacks evidence.";
    jobsRegion.show([jobs, state], () => [
      h(
        "div.toolbar",
        null,
        h("div.controls", null, h("h2", null, "Jobs"), h("span.quiet", null, counted(fitting.length, "job"))),
        menu("State", [["", "any"], ...choices], state, choose),
      ),
      fitting.length > 0 ? jobsTable(fitting, shown) : h("p.card.facts", null, prose(none)),
    ]);
  }

  return {
    title: "Hosts and jobs",
    root: h("div", null, h("h1.unseen", null, "Hosts and jobs"), hostsRegion.element, jobsRegion.element),
    async refresh(pulse) {
      if (pulse.on_files) {
        const text =
          "This server shows files as they change. For workers and a queue, run `kernelgraph serve` without a path.";
        hostsRegion.show(text, () => notice("No workers here", h("p", null, prose(text))));
        return;
      }
      const project = parameter("project");
      const [everyone, { jobs }, { kernels }] = await Promise.all([
        getAll("workers", "workers", {}),
        getAll("jobs", "jobs", { project }),
        getAll("kernels", "kernels", { project, build: chosenScope(pulse).build }),
      ]);
      const workers = everyone.workers.filter((worker) =>
        ["", project || "default"].includes(worker.project),
      );
      const required = new Set(kernels.flatMap((kernel) => kernel.required_hosts));
      const workersByHost = groupBy(workers, ({ host }) => host);
      const jobsByHost = groupBy(jobs, ({ host }) => host);
      const online = new Set(workers.filter((worker) => worker.online).map(({ host }) => host));
      const hosts = [...new Set([...required, ...workersByHost.keys(), ...jobsByHost.keys()])].sort(
        (a, b) => Number(online.has(b)) - Number(online.has(a)) || byName(a, b),
      );
      const card = (host: string) =>
        hostCard(host, workersByHost.get(host) ?? [], jobsByHost.get(host) ?? [], required.has(host));
      const presence = h("span.quiet.only-live", null, `${online.size} of ${hosts.length} online`);
      hostsRegion.show([hosts, workers, jobs, [...required]], () => [
        h("div.toolbar", null, h("div.controls", null, h("h2", null, "Hosts"), presence)),
        h("div.machines", null, hosts.map(card)),
        workers.length === 0 &&
          notice(
            "No worker has connected",
            h("p", null, "Start one on each GPU host:"),
            command(workerCommand(hosts[0] ?? "h100")),
          ),
      ]);
      showJobs(jobs);
    },
  };
}
