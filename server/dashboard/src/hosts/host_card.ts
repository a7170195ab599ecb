// One host: its workers, their devices, and what each device can do and how that is known.
import type { Capability, Job } from "#messages";
import type { Device, Worker } from "../answers";
import { type Child, h } from "../dom";
import { groupBy, moment, nameOf } from "../format";
import { workerCommand } from "../commands";
import { chip, mark } from "../states";
import { command, prose } from "../widgets";

/** One source that says no outranks all that say yes. */
const isAvailable = (sources: Capability[]) => sources.every(({ available }) => available);

const denies = ({ kind, available }: Capability) => kind === "policy" && !available;

function explanation(source: Capability, all: Capability[]): HTMLElement {
  const { available, why, evidence, provenance, kind, remedy } = source;
  const yes = isAvailable(all) ? "available" : "the device has it";
  const verdict = available ? yes : denies(source) ? `denied by policy: ${why}` : why || "not available";
  return h(
    "div",
    null,
    h("p", null, prose(verdict), remedy && ["; ", prose(remedy)]),
    h("small", null, [kind, evidence, provenance].filter(Boolean).join(" · ")),
  );
}

function capabilities(device: Device, key: string): Child {
  const byName = [...groupBy(device.capabilities, ({ name }) => name)].sort(
    ([, a], [, b]) => Number(isAvailable(a)) - Number(isAvailable(b)),
  );
  const stateOf = (sources: Capability[]) => (isAvailable(sources) ? "pass" : "unsupported");
  const chips = byName.map(([name, sources]) =>
    chip(stateOf(sources), sources.some(denies) ? `${name} denied` : name, "plain"),
  );
  const entries = byName.map(([name, sources]) => [
    h("dt", null, mark(stateOf(sources)), name),
    h(
      "dd",
      null,
      [...sources]
        .sort((a, b) => Number(a.available) - Number(b.available))
        .map((source) => explanation(source, sources)),
    ),
  ]);
  return (
    byName.length > 0 && [
      h("div.chips", null, chips),
      h(
        "details",
        { "data-key": key },
        h("summary", { "data-key": key }, "Capabilities, explained"),
        h("dl.capabilities", null, entries),
      ),
    ]
  );
}

function deviceEntry(worker: Worker, device: Device): HTMLElement {
  const { environment, architecture, fault } = device;
  const name = `${worker.machine}:${device.index}`;
  const offline = `offline${worker.last_seen ? ` since ${moment(worker.last_seen)}` : ""}`;
  const remark = worker.online ? worker.draining && "draining" : offline;
  const about = [
    name,
    environment.backend,
    architecture,
    environment.driver && `driver ${environment.driver}`,
  ];
  return h(
    "li",
    null,
    h("p", null, h("strong", null, environment.device), remark && h("span.count", null, remark)),
    h("p.quiet", null, about.filter(Boolean).join(" · ")),
    fault && h("p", null, chip("fail", "takes no work"), " ", fault),
    capabilities(device, `${worker.id} ${name} ${environment.backend}`),
  );
}

/** Empty if it can take work now. */
function whyIdle(workers: Worker[]): string {
  const online = workers.filter((worker) => worker.online);
  if (online.length === 0) return workers.length > 0 ? "offline" : "no worker";
  const staying = online.filter(({ draining }) => !draining);
  if (staying.length === 0) return "stopping";
  return staying.some(({ devices }) => devices.some(({ fault }) => !fault)) ? "" : "no sound device";
}

export function hostCard(host: string, workers: Worker[], jobs: Job[], required: boolean): HTMLElement {
  const online = workers.filter((worker) => worker.online).length;
  const load = ["running", "queued"]
    .map((state) => [jobs.filter((job) => nameOf(job.state) === state).length, state] as const)
    .filter(([count]) => count > 0)
    .map(([count, state]) => `${count} ${state}`);
  const idle = whyIdle(workers);
  return h(
    "article.card.machine",
    null,
    h(
      "header",
      null,
      h("h3", null, host),
      !idle
        ? h(
            "span.only-live",
            null,
            chip(
              "pass",
              workers.length > 1 ? `takes work, ${online} of ${workers.length} online` : "takes work",
            ),
          )
        : chip("missing", `takes no work: ${idle}`, workers.length + load.length > 0 ? "doubtful" : "plain"),
      h("span.quiet", null, [...load, ...(required ? [] : ["not required"])].join(" · ")),
    ),
    h(
      "ul",
      null,
      workers.map((worker) => worker.devices.map((device) => deviceEntry(worker, device))),
    ),
    online === 0 && load.length > 0 && command(workerCommand(host)),
  );
}
