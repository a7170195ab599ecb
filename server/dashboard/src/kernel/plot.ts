// One measure on one host, across builds.
import uPlot from "uplot";

import type { ListBuildsResponse_Build as Build } from "#messages";
import { type Child, h } from "../dom";
import { abbreviated, thousands } from "../format";
import { titleOf } from "../history/commits";
import { go, linkTo } from "../place";
import { caseOf, type Measure, type Point, type Series } from "./measures";
import { type Step, stepsIn } from "./steps";

const HEIGHT_PX = 150;
const FONT = "11px system-ui, sans-serif";
// Red, amber and green are for states.
const COLOURS = ["accent", "term", "purple", "brown", "ink", "quiet"];
const MOST_STEPS_LISTED = 3;

/** What the plots of all hosts share, so that they can be compared at a glance. */
export interface Frame {
  measure: Measure;
  /** Oldest first. */
  builds: string[];
  /** For their subjects. */
  line: Build[];
  judged?: string;
  limit?: number;
  axis: Axis;
}

interface Axis {
  range: [number, number];
  place(value: number): number;
  label(place: number): string;
}

/** Zero on a logarithmic axis, and infinity on any, stand a step beyond all other values. */
export function axisFor(measure: Measure, values: number[]): Axis {
  const scale = measure.logarithmic ? Math.log10 : (value: number) => value;
  const places = values.map(scale).filter(Number.isFinite);
  const least = places.length > 0 ? places.reduce((a, b) => Math.min(a, b)) : 0;
  const most = places.reduce((a, b) => Math.max(a, b), least);
  const step = measure.logarithmic ? 1 : (most - least || Math.abs(most) || 1) * 0.15;
  const hasZero = measure.logarithmic && values.includes(0);
  const floor = hasZero ? Math.floor(least) - 2 : least;
  const ceiling = values.includes(Infinity) ? most + step : most;
  const margin = Math.max(measure.logarithmic ? 0.5 : step, (ceiling - floor) * 0.15);
  return {
    range: [floor - margin, ceiling + margin],
    place: (value) => Math.min(ceiling, Math.max(floor, scale(value))),
    label: (place) => {
      if (!measure.logarithmic) return measure.spell(place);
      if (hasZero && place <= floor) return place === floor ? "0" : "";
      return Math.abs(place) < 3 ? String(10 ** place) : `1e${place}`;
    },
  };
}

const colour = (name: string) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

const colourOf = (series: number) => COLOURS[series % COLOURS.length] ?? "accent";

function drawLimit(plot: uPlot, { limit, axis, measure }: Frame): void {
  if (limit === undefined) return;
  const { ctx, bbox } = plot;
  const y = Math.round(plot.valToPos(axis.place(limit), "y", true));
  ctx.fillStyle = ctx.strokeStyle = colour("bad");
  ctx.globalAlpha = 0.06;
  ctx.fillRect(bbox.left, bbox.top, bbox.width, y - bbox.top);
  ctx.globalAlpha = 1;
  ctx.lineWidth = devicePixelRatio;
  ctx.setLineDash([4 * devicePixelRatio, 3 * devicePixelRatio]);
  ctx.stroke(new Path2D(`M${bbox.left} ${y + 0.5}h${bbox.width}`));
  ctx.setLineDash([]);
  ctx.font = `${10 * devicePixelRatio}px system-ui, sans-serif`;
  ctx.textAlign = "left";
  ctx.textBaseline = "bottom";
  ctx.fillText(`limit ${measure.spell(limit)}`, bbox.left + 4 * devicePixelRatio, y - devicePixelRatio);
}

/** The judged build, each step, and the level of the anchor. */
function drawMarks(plot: uPlot, frame: Frame, steps: Step[]): void {
  const { ctx, bbox } = plot;
  const unit = devicePixelRatio;
  const judged = frame.builds.indexOf(frame.judged ?? "");
  ctx.fillStyle = colour("highlight");
  if (judged >= 0)
    ctx.fillRect(plot.valToPos(judged, "x", true) - 6 * unit, bbox.top, 12 * unit, bbox.height);
  for (const { index, ratio } of steps) {
    const x = plot.valToPos(index, "x", true);
    ctx.fillStyle = colour(ratio > 1 ? "doubtful" : "quiet");
    ctx.fillRect(x - unit / 2, bbox.top, unit, bbox.height);
    ctx.fill(new Path2D(`M${x - 5 * unit} ${bbox.top}h${10 * unit}l${-5 * unit} ${7 * unit}z`));
  }
  if (frame.measure.key !== "anchor") return;
  const y = Math.round(plot.valToPos(frame.axis.place(1), "y", true));
  ctx.fillStyle = colour("quiet");
  ctx.fillRect(bbox.left, y, bbox.width, unit);
  ctx.font = `${10 * unit}px system-ui, sans-serif`;
  ctx.textAlign = "left";
  ctx.textBaseline = "top";
  ctx.fillText("anchor", bbox.left + 4 * unit, y + 3 * unit);
}

/** A cross fails, a ring is in doubt, and a dot is neither. */
function drawPoints(plot: uPlot, frame: Frame, { points }: Series, ink: string): void {
  const { ctx, bbox } = plot;
  const unit = devicePixelRatio;
  const crowded = bbox.width / points.length < 8 * unit;
  points.forEach((point, index) => {
    if (!point) return;
    const x = plot.valToPos(index, "x", true);
    const judged = frame.builds[index] === frame.judged;
    const y = plot.valToPos(frame.axis.place(point.value), "y", true);
    const size = 3.5 * unit;
    ctx.lineWidth = 2 * unit;
    ctx.beginPath();
    if (point.state === "fail") {
      ctx.strokeStyle = colour("bad");
      ctx.stroke(
        new Path2D(
          `M${x - size} ${y - size}l${2 * size} ${2 * size}m0 ${-2 * size}l${-2 * size} ${2 * size}`,
        ),
      );
    } else if (point.state === "inconclusive") {
      ctx.strokeStyle = colour("doubtful");
      ctx.arc(x, y, size, 0, 2 * Math.PI);
      ctx.stroke();
    } else if (!crowded || judged || !(points[index - 1] ?? points[index + 1])) {
      ctx.fillStyle = ink;
      ctx.arc(x, y, 2.5 * unit, 0, 2 * Math.PI);
      ctx.fill();
    }
  });
}

function optionsFor(
  frame: Frame,
  series: Series[],
  steps: Step[],
  hover: (plot: uPlot) => void,
): uPlot.Options {
  const { builds, axis, measure } = frame;
  const axisStyle = { stroke: () => colour("quiet"), font: FONT, ticks: { show: false }, gap: 4 };
  const margin = Math.max(0.5, builds.length * 0.02);
  const saving = (draw: (plot: uPlot) => void) => (plot: uPlot) => {
    plot.ctx.save();
    draw(plot);
    plot.ctx.restore();
  };
  return {
    width: 300,
    height: HEIGHT_PX,
    padding: [6, 4, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { x: false, y: false }, sync: { key: "builds" } },
    scales: { x: { time: false, range: [-margin, builds.length - 1 + margin] }, y: { range: axis.range } },
    series: [
      {},
      ...series.map((_, index) => ({
        stroke: () => colour(colourOf(index)),
        width: 1.25,
        spanGaps: true,
        points: { show: false },
      })),
    ],
    axes: [
      {
        ...axisStyle,
        size: 20,
        grid: { show: false },
        splits: (plot) => {
          const every = Math.ceil(builds.length / Math.max(1, Math.floor(plot.width / 110)));
          return [...builds.keys()].filter((index) => index % every === Math.floor(every / 2));
        },
        values: (_, splits) => splits.map((index) => abbreviated(builds[index] ?? "")),
      },
      {
        ...axisStyle,
        size: 48,
        space: 24,
        grid: { stroke: () => colour("faint-line"), width: 1 },
        ...(measure.logarithmic && { incrs: [1, 2, 3, 5, 10, 20, 50, 100, 200] }),
        values: (_, splits) => splits.map((place) => axis.label(place)),
      },
    ],
    hooks: {
      drawAxes: [saving((plot) => drawLimit(plot, frame)), saving((plot) => drawMarks(plot, frame, steps))],
      draw: [
        saving((plot) =>
          series.forEach((each, index) => drawPoints(plot, frame, each, colour(colourOf(index)))),
        ),
      ],
      setCursor: [hover],
    },
  };
}

const comparisonOf = ({ before, after }: Step) =>
  linkTo("compare", { before: before.entry.build, after: after.entry.build });

/** The largest step of each commit; slowdowns first, and of those the latest. */
function stepList(steps: Step[], { line }: Frame): Child {
  const largest = new Map<number, Step>();
  for (const step of [...steps].sort((a, b) => Math.abs(Math.log(a.ratio)) - Math.abs(Math.log(b.ratio))))
    largest.set(step.index, step);
  const item = (step: Step) => {
    const { ratio, name, before, after } = step;
    const place = line.findIndex(({ sha }) => sha === after.entry.build);
    const isNext =
      place < 0 || (line[place]?.commit?.parents[0] ?? before.entry.build) === before.entry.build;
    const change = `${Math.round(Math.abs(ratio - 1) * 100)}% ${ratio > 1 ? "more" : "less"} time`;
    const where = `${isNext ? "at" : `after ${abbreviated(before.entry.build)}, by`} ${titleOf(after.entry.build, line)}`;
    const icon = ratio > 1 ? "up" : "down";
    return h(
      "li",
      null,
      h("a", { href: comparisonOf(step), "data-icon": icon }, `${change} ${where}`),
      name && ` · ${name}`,
      step.isLast && " · not yet confirmed by a later build",
    );
  };
  const listed = [...largest.values()].sort(
    (a, b) => Number(b.ratio > 1) - Number(a.ratio > 1) || b.index - a.index,
  );
  return listed.length > 0 && h("ul.steps", null, listed.slice(0, MOST_STEPS_LISTED).map(item));
}

function legend(series: Series[]): Child {
  const item = ({ name }: Series, index: number) => {
    const swatch = h("i");
    swatch.style.color = `var(--${colourOf(index)})`;
    return h("li", null, swatch, name || "no case");
  };
  const rest = series.length - COLOURS.length;
  return (
    series.length > 1 &&
    h(
      "ul.legend",
      null,
      series.slice(0, COLOURS.length).map(item),
      rest > 0 && h("li", null, `and ${thousands(rest)} more`),
    )
  );
}

/** The plot lives until `signal` ends it. */
export function figure(frame: Frame, series: Series[], signal: AbortSignal): HTMLElement {
  const { measure, builds, axis } = frame;
  const steps = measure.check === "timing" ? series.flatMap(stepsIn) : [];
  const all = series.flatMap(({ points }) => points.flatMap((point) => point ?? []));
  const least = (points: Point[], measured: (point: Point) => number) =>
    points.reduce<Point | undefined>(
      (best, point) => (best && measured(best) <= measured(point) ? best : point),
      undefined,
    );
  const pointUnder = (plot: uPlot) => {
    const level = plot.posToVal(plot.cursor.top ?? 0, "y");
    const there = series.flatMap(({ points }) => points[plot.cursor.idx ?? -1] ?? []);
    return least(there, ({ value }) => Math.abs(axis.place(value) - level));
  };
  // Of the rows that the verdict rests on, which may be of an older build.
  const counting = all.filter(({ entry }) => entry.counts);
  const newest = least(counting, ({ entry }) => -builds.indexOf(entry.build))?.entry.build;
  const deciding = least(
    counting.filter(({ entry }) => entry.build === newest),
    ({ value }) => -value,
  );
  const reading = h("span");
  const read = (point: Point | undefined, none: string) => {
    const name = point && series.length > 1 ? `${caseOf(point.entry)}: ` : "";
    reading.textContent = point
      ? `${name}${measure.spell(point.value)} at ${abbreviated(point.entry.build)}${point.state === "fail" ? ", which fails" : ""}`
      : none;
  };
  const hover = (plot?: uPlot) =>
    typeof plot?.cursor.idx === "number" ? read(pointUnder(plot), "no row") : read(deciding, "no row counts");
  hover();
  const failing = new Set(all.filter(({ state }) => state === "fail").map(({ entry }) => entry.build)).size;
  const label = `${measure.title} across ${builds.length} builds, of which ${failing} fail. The receipts below have the numbers.`;
  const box = h("div.plot", { role: "img", "aria-label": label });
  const data: uPlot.AlignedData = [
    [...builds.keys()],
    ...series.map(({ points }) => points.map((point) => point && axis.place(point.value))),
  ];
  const plot = new uPlot(optionsFor(frame, series, steps, hover), data, box);

  plot.over.addEventListener("click", () => {
    const step = steps.find(({ index }) => index === plot.cursor.idx);
    const entry = pointUnder(plot)?.entry;
    if (step) go(comparisonOf(step));
    else if (entry) go(linkTo("document", { name: entry.document, row: entry.row_index }));
  });
  const sizes = new ResizeObserver(() => {
    if (box.clientWidth > 0) plot.setSize({ width: box.clientWidth, height: HEIGHT_PX });
  });
  sizes.observe(box);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => plot.redraw(false, true), {
    signal,
  });
  signal.addEventListener("abort", () => {
    sizes.disconnect();
    plot.destroy();
  });
  return h(
    "figure",
    null,
    h("figcaption", null, h("span", null, measure.title), reading),
    box,
    legend(series),
    stepList(steps, frame),
  );
}
