// What can be plotted of a kernel's rows.
import type { Kernel } from "#messages";
import type { Entry } from "../answers";
import { byName, duration, groupBy, nameOf, rounded } from "../format";
import { worstOf } from "../states";

export interface Measure {
  key: string;
  title: string;
  check: "parity" | "timing";
  logarithmic: boolean;
  /** Larger is worse. */
  valueOf(entry: Entry): number | undefined;
  limitOf(kernel: Kernel): number | undefined;
  spell(value: number): string;
}

const MEASURES: Measure[] = [
  {
    key: "ratio",
    title: "time / baseline",
    check: "timing",
    logarithmic: false,
    valueOf: ({ row }) =>
      row.time_us !== undefined && Number(row.baseline_us) > 0
        ? Number(row.time_us) / Number(row.baseline_us)
        : undefined,
    limitOf: (kernel) => kernel.max_ratio,
    spell: (value) => `${rounded(value)}×`,
  },
  {
    key: "anchor",
    title: "time / anchor",
    check: "timing",
    logarithmic: false,
    valueOf: ({ row, anchor_us }) =>
      row.time_us !== undefined && anchor_us ? Number(row.time_us) / anchor_us : undefined,
    limitOf: (kernel) => kernel.max_ratio,
    spell: (value) => `${rounded(value)}×`,
  },
  {
    key: "time",
    title: "time",
    check: "timing",
    logarithmic: false,
    valueOf: ({ row }) => (row.time_us === undefined ? undefined : Number(row.time_us)),
    limitOf: () => undefined,
    spell: duration,
  },
  {
    key: "maxdiff",
    title: "largest difference",
    check: "parity",
    logarithmic: true,
    valueOf: ({ row }) => (row.maxdiff === undefined ? undefined : Math.abs(Number(row.maxdiff))),
    limitOf: (kernel) => kernel.maxdiff_limit,
    spell: rounded,
  },
  {
    key: "cos",
    title: "1 − cosine",
    check: "parity",
    logarithmic: true,
    valueOf: ({ row }) => (row.cos === undefined ? undefined : Math.max(0, 1 - Number(row.cos))),
    limitOf: (kernel) => 1 - kernel.min_cos,
    spell: rounded,
  },
];

export interface Point {
  /** NaN counts as infinite. */
  value: number;
  /** The worst of the build's rows; empty if they were not set against a limit. */
  state: string;
  entry: Entry;
}

/** One case on one host. */
export interface Series {
  name: string;
  /** One for each build. */
  points: (Point | null)[];
}

export const caseOf = ({ row }: Entry) => [...row.entries, row.case_name].filter(Boolean).join(" ");

export function seriesOf(measure: Measure, entries: Entry[], builds: string[]): Series[] {
  const measured = entries.filter((entry) => measure.valueOf(entry) !== undefined);
  return [...groupBy(measured, caseOf)]
    .sort(([a], [b]) => byName(a, b))
    .map(([name, own]) => ({ name, points: pointsOf(measure, own, builds) }));
}

/** For each build, its worst row. Reruns of a time are put to a vote, so there it is that of the middle file. */
function pointsOf(measure: Measure, entries: Entry[], builds: string[]): (Point | null)[] {
  const pointOf = (entry: Entry): Point => {
    const number = measure.valueOf(entry) ?? NaN;
    // A time with no baseline of its own cannot be judged alone, which is no doubt of it.
    const isJudged = measure.check === "parity" || entry.row.baseline_us !== undefined;
    const state = isJudged ? entry[measure.check]?.state : undefined;
    return { value: Number.isNaN(number) ? Infinity : number, state: state ? nameOf(state) : "", entry };
  };
  const worst = (points: Point[]) => ({
    ...points.reduce((a, b) => (b.value > a.value ? b : a)),
    state: points.some(({ state }) => state) ? worstOf(points.map(({ state }) => state || "pass")) : "",
  });
  const byBuild = groupBy(entries.map(pointOf), ({ entry }) => entry.build);
  return builds.map((build) => {
    const own = byBuild.get(build);
    if (!own || measure.check === "parity") return own ? worst(own) : null;
    const files = [...groupBy(own, ({ entry }) => entry.document).values()].map(worst);
    return files.sort((a, b) => a.value - b.value)[files.length >> 1] ?? null;
  });
}

/** The one that was asked for; else the one that shows why rows fail; else the first that has numbers. */
export function measureFor(
  check: string,
  asked: string,
  kernel: Kernel,
  entries: Entry[],
): Measure | undefined {
  const offered = measuresOf(check, entries);
  const showsFailure = (measure: Measure) =>
    entries.some(
      (entry) => entry.counts && (measure.valueOf(entry) ?? 0) > (measure.limitOf(kernel) ?? Infinity),
    );
  return offered.find(({ key }) => key === asked) ?? offered.find(showsFailure) ?? offered[0];
}

export function measuresOf(check: string, entries: Entry[]): Measure[] {
  return MEASURES.filter(
    (measure) => measure.check === check && entries.some((entry) => measure.valueOf(entry) !== undefined),
  );
}
