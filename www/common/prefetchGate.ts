// Defers non-essential downloads, so that on a slow connection they do not delay the first experiment.

/** Time from the first snapshot until the gate opens, if the run is not trained. */
const PREFETCH_DELAY_MS = 4000;

let isOpen = false;
let openGate: () => void;

/** Resolves when non-essential downloads may start. */
export const prefetchGate = new Promise<void>((resolve) => {
  openGate = resolve;
}).then(() => {
  isOpen = true;
});

export const isPrefetchGateOpen = () => isOpen;

/** Call with the `step` of each snapshot. Opens the gate at once if training has begun, and after a delay otherwise. */
export function schedulePrefetch(step: number) {
  if (!isOpen) setTimeout(openGate, step > 0 ? 0 : PREFETCH_DELAY_MS);
}
