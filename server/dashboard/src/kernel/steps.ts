// Where a series of times moves to another level and stays there. This informs; the gate has its own rules.
import type { Point, Series } from "./measures";

const WINDOW = 5;
const LEAST_STEP = Math.log(1.1);
/** Times the usual difference between neighbours. */
const CLEAR_OF_NOISE = 4;

export interface Step {
  name: string;
  /** Of the first point at the new level, among the builds. */
  index: number;
  before: Point;
  after: Point;
  ratio: number;
  /** No later build has measured it. */
  isLast: boolean;
}

/** Of two middles, the one nearer to `toward`, so that a spike among two values is no level. */
function median(values: number[], toward = 0): number {
  const sorted = [...values].sort((a, b) => a - b);
  const [low = 0, high = 0] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return Math.abs(low - toward) <= Math.abs(high - toward) ? low : high;
}

export function stepsIn({ name, points }: Series): Step[] {
  const known = points.flatMap((point, index) =>
    point && point.value > 0 && point.value < Infinity
      ? [{ point, index, level: Math.log(point.value) }]
      : [],
  );
  const levels = known.map(({ level }) => level);
  const jumps = levels.slice(1).map((level, place) => level - (levels[place] ?? level));
  const steps: Step[] = [];
  let start = 0;
  known.forEach(({ point, index, level }, place) => {
    const previous = known[place - 1];
    if (!previous) return;
    const was = median(levels.slice(Math.max(start, place - WINDOW), place), level);
    const size = median(levels.slice(place, place + WINDOW), was) - was;
    const noise = median(jumps.filter((_, other) => other !== place - 1).map(Math.abs));
    const share = (level - previous.level) / size;
    if (Math.abs(size) < Math.max(LEAST_STEP, CLEAR_OF_NOISE * noise) || !(share > 0.5)) return;
    steps.push({
      name,
      index,
      before: previous.point,
      after: point,
      ratio: Math.exp(size),
      isLast: place === known.length - 1,
    });
    start = place;
  });
  return steps;
}
