// The dialogs of the Tools menu, as one chunk that is loaded on first use.

export { ChartDialog } from "../features/export/ChartDialog.tsx";
export { SweepDialog } from "../features/sweeps/SweepDialog.tsx";
