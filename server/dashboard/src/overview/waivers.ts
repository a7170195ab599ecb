import type { GetMatrixResponse_Waiver as Waiver } from "#messages";
import type { Child } from "../dom";
import { counted } from "../format";
import { chip } from "../states";
import { kernelLink, section, table } from "../widgets";

const SOON_DAYS = 14;

function expiry({ days_left }: Waiver): HTMLElement {
  if (days_left < 0) return chip("stale", "expired");
  const left = days_left === 0 ? "ends today" : `${counted(days_left, "day")} left`;
  return chip("waived", left, days_left <= SOON_DAYS ? "doubtful" : "plain");
}

export function waiversSection(waivers: Waiver[]): Child {
  const cellsOf = (waiver: Waiver) => [
    kernelLink(waiver.kernel, { host: waiver.host }),
    waiver.host || "all hosts",
    waiver.covers,
    waiver.reason,
    [waiver.expires, " ", expiry(waiver)],
  ];
  const headings = ["Kernel", "Host", "Covers", "Reason", "Expires"];
  return waivers.length > 0 && section("Waivers", table(headings, waivers, cellsOf, undefined, 10));
}
