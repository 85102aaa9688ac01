import assert from "node:assert/strict";
import { expectFinalMetrics, getView } from "./assertions.js";

export default {
  "bits=0000000000": async (snapshot, run) => {
    await run.setTest({ shift: -1 });
    assert.deepEqual(getView(await run.snapshot(), "answer"), getView(snapshot, "answer"));
  },
  "preset=noWarmUp": expectFinalMetrics({ objective: [0.58, 0.66], score: [0.62, 0.71] }),
  "preset=binary": expectFinalMetrics({ objective: [0.6, 0.7], score: [0.98, 1] }),
  "layers=0": expectFinalMetrics({ score: [0.4, 0.6] }),
  "preset=nothingShared": expectFinalMetrics({ objective: [-0.02, 0.02], score: [0, 0.5] }),
};
