// Whether what the page shows is known to be current. The styles drain all colour and hide every
// verdict unless the link is "live", so it is a recent answer that earns a green, not the lack of an error.
import { byId } from "./dom";

const TRUSTED_MS = 5000;

let confirmedAt = 0;
let lastAnswer = 0;
let lost = false;

function show(): void {
  // By the wall clock, which goes on while a laptop sleeps.
  const age = Date.now() - confirmedAt;
  const state = lost ? "lost" : age >= 0 && age < TRUSTED_MS ? "live" : "waiting";
  if (document.body.dataset.link === state) return;
  document.body.dataset.link = state;
  byId("link").textContent = { live: "Live", waiting: "Updating", lost: "Offline" }[state];
  const since = lastAnswer ? ` What you see is from ${new Date(lastAnswer).toLocaleTimeString()}.` : "";
  byId("lost").textContent = lost ? `The connection to the server is lost.${since} Trying again…` : "";
}

export const link = {
  /** The page shows the project as it was at this time. */
  confirm(time: number): void {
    confirmedAt = lastAnswer = time;
    lost = false;
    show();
  },
  /** The page is about to show something else, or is not being kept current. */
  doubt(): void {
    confirmedAt = 0;
    show();
  },
  lose(): void {
    lost = true;
    show();
  },
};

setInterval(show, 250);
