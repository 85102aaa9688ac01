import { expectFinalMetrics } from "./assertions.js";

export default {
  "preset=longLag": expectFinalMetrics({ score: [0.98, 1.01], direction: [-0.1, 0.4] }),
  "lag=60&directionLasts=500": expectFinalMetrics({ direction: [0.9, 1] }),
  "preset=shuffled": expectFinalMetrics({ objective: [-0.3, 0.2], score: [0.15, 0.3] }),
  "preset=fixedLag": expectFinalMetrics({ objective: [15, 30], score: [0, 0.8] }),
  "frames=1": expectFinalMetrics({ score: [0.98, 1.01], direction: [-0.1, 0.1] }),
};
