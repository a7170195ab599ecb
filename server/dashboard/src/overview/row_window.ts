// A table body that holds only the rows near the screen, so that scrolling costs the same for any
// number of kernels. The page itself scrolls; padding stands in for the rows that are left out.
import { fill, h } from "../dom";

/** As in matrix.css. */
const ROW_HEIGHT_PX = 30;
/** Rows come and go this many at a time, and at least as many wait beyond each edge. */
const STEP = 10;

export class RowWindow {
  readonly body = h("tbody");
  private count = 0;
  private first = 0;
  private draw: (index: number) => HTMLElement = () => h("tr");

  constructor(signal: AbortSignal) {
    const follow = () => this.follow();
    addEventListener("scroll", follow, { signal, passive: true });
    // What stands above the table may grow or shrink.
    const sizes = new ResizeObserver(follow);
    sizes.observe(document.body);
    addEventListener("resize", follow, { signal });
    signal.addEventListener("abort", () => sizes.disconnect());
  }

  show(count: number, draw: (index: number) => HTMLElement): void {
    this.count = count;
    this.draw = draw;
    this.body.style.height = `${count * ROW_HEIGHT_PX}px`;
    const [first, end] = this.inSight();
    fill(this.body, this.rows(first, end));
    this.startAt(first);
  }

  private inSight(): [first: number, end: number] {
    const { top } = this.body.getBoundingClientRect();
    const stepAt = (y: number) => Math.floor((y - top) / ROW_HEIGHT_PX / STEP);
    const first = Math.max(0, Math.min(stepAt(0) - 1, Math.floor(this.count / STEP) - 1)) * STEP;
    // The first rows are there even while the table is below the screen, for the Tab key to find.
    return [first, Math.min(this.count, Math.max(first + 2 * STEP, (stepAt(innerHeight) + 2) * STEP))];
  }

  private follow(): void {
    const [first, end] = this.inSight();
    const held = [...this.body.rows];
    const heldEnd = this.first + held.length;
    if (first === this.first && end === heldEnd) return;
    held.forEach((row, offset) => {
      if (this.first + offset < first || this.first + offset >= end) row.remove();
    });
    this.body.prepend(...this.rows(first, Math.min(end, this.first)));
    this.body.append(...this.rows(Math.max(first, heldEnd), end));
    this.startAt(first);
  }

  private rows(first: number, end: number): HTMLElement[] {
    return Array.from({ length: Math.max(0, end - first) }, (_, offset) => this.draw(first + offset));
  }

  private startAt(first: number): void {
    this.first = first;
    this.body.style.paddingTop = `${first * ROW_HEIGHT_PX}px`;
  }
}
