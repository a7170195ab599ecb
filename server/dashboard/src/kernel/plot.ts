// One measure on one host, across builds.
import uPlot from "uplot";

import { h } from "../dom";
import { abbreviated } from "../format";
import { go, linkTo } from "../place";
import type { Measure, Point } from "./measures";

const HEIGHT_PX = 124;
const FONT = "11px system-ui, sans-serif";

/** What the plots of all hosts share, so that they can be compared at a glance. */
export interface Frame {
  measure: Measure;
  /** Oldest first. */
  builds: string[];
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

/** A cross fails, a ring is in doubt, and a dot is neither. */
function drawPoints(plot: uPlot, frame: Frame, points: (Point | null)[]): void {
  const { ctx, bbox } = plot;
  const unit = devicePixelRatio;
  const crowded = bbox.width / points.length < 8 * unit;
  points.forEach((point, index) => {
    const x = plot.valToPos(index, "x", true);
    const judged = frame.builds[index] === frame.judged;
    if (judged) {
      ctx.fillStyle = colour("highlight");
      ctx.fillRect(x - 6 * unit, bbox.top, 12 * unit, bbox.height);
    }
    if (!point) return;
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
      ctx.fillStyle = colour("accent");
      ctx.arc(x, y, 2.5 * unit, 0, 2 * Math.PI);
      ctx.fill();
    }
  });
}

function optionsFor(
  frame: Frame,
  points: (Point | null)[],
  hover: (index?: number | null) => void,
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
    cursor: { y: false, drag: { x: false, y: false }, sync: { key: "builds" } },
    scales: { x: { time: false, range: [-margin, builds.length - 1 + margin] }, y: { range: axis.range } },
    series: [{}, { stroke: () => colour("accent"), width: 1.25, points: { show: false } }],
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
      drawAxes: [saving((plot) => drawLimit(plot, frame))],
      draw: [saving((plot) => drawPoints(plot, frame, points))],
      setCursor: [(plot) => hover(plot.cursor.idx)],
    },
  };
}

/** The plot lives until `signal` ends it. */
export function figure(frame: Frame, points: (Point | null)[], signal: AbortSignal): HTMLElement {
  const { measure, builds, axis } = frame;
  const reading = h("span");
  const hover = (index?: number | null) => {
    const point =
      typeof index === "number"
        ? points[index]
        : (points[builds.indexOf(frame.judged ?? "")] ?? points.filter(Boolean).at(-1));
    reading.textContent = point
      ? `${measure.spell(point.value)} at ${abbreviated(point.entry.build)}${point.state === "fail" ? ", which fails" : ""}`
      : "no row";
  };
  hover();
  const failing = points.filter((point) => point?.state === "fail").length;
  const label = `${measure.title} across ${builds.length} builds, of which ${failing} fail. The receipts below have the numbers.`;
  const box = h("div.plot", { role: "img", "aria-label": label });
  const data: uPlot.AlignedData = [
    [...builds.keys()],
    points.map((point) => point && axis.place(point.value)),
  ];
  const plot = new uPlot(optionsFor(frame, points, hover), data, box);

  plot.over.addEventListener("click", () => {
    const entry = points[plot.cursor.idx ?? -1]?.entry;
    if (entry) go(linkTo("document", { name: entry.document, row: entry.row_index }));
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
  return h("figure", null, h("figcaption", null, h("span", null, measure.title), reading), box);
}
