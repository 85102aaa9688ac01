// Seeded tables for the `senses` experiment.

/** Returns a function that draws standard normal numbers: mulberry32, with the Box-Muller transform. */
export function createNormalSampler(seed) {
  let state = Math.imul(seed, 0x9e3779b1);
  function sampleUniform() {
    state = (state + 0x6d2b79f5) | 0;
    let bits = Math.imul(state ^ (state >>> 15), state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return (((bits ^ (bits >>> 14)) >>> 0) + 0.5) / 2 ** 32;
  }
  return () => Math.sqrt(-2 * Math.log(sampleUniform())) * Math.cos(2 * Math.PI * sampleUniform());
}

/** Returns `rowCount` results of `createRow(sampleNormal, rowIndex)`. */
export function generateRows(seed, rowCount, createRow) {
  const sampleNormal = createNormalSampler(seed);
  return Array.from({ length: rowCount }, (_, rowIndex) => createRow(sampleNormal, rowIndex));
}

/** Returns `[a, a + 0.3 e]`, whose correlation is 0.958. */
export function sampleRelatedPair(sampleNormal) {
  const a = sampleNormal();
  return [a, a + 0.3 * sampleNormal()];
}

/** Returns rows of two independent random walks. */
export function generateRandomWalks(seed, rowCount) {
  let position = [0, 0];
  return generateRows(seed, rowCount, (sampleNormal) => {
    position = position.map((value) => value + sampleNormal());
    return position;
  });
}

const formatCell = (cell) => (typeof cell === "number" && !Number.isInteger(cell) ? cell.toFixed(4) : cell);

/** Returns CSV text with the first line `header`. Fractions have four decimals. */
export const formatTable = (header, rows) =>
  `${[header, ...rows.map((row) => row.map(formatCell).join(","))].join("\n")}\n`;

/**
 * Returns CSV text in which `a1`, `a2`, `b1` and `b2` depend on the angle `heading`, and `noiseCount` more columns of
 * each view, which vary together, do not. `side` names the half of the circle. `note` is the user's free text.
 */
export function createRingTable(seed, rowCount, noiseCount = 6, note = "note") {
  const listNames = (view) => Array.from({ length: 2 + noiseCount }, (_, index) => `${view}${index + 1}`);
  const rows = generateRows(seed, rowCount, (sampleNormal, rowIndex) => {
    const angle = Math.atan2(sampleNormal(), sampleNormal());
    const sampleView = (phase) => {
      const nuisances = [sampleNormal(), sampleNormal()];
      const noise = Array.from({ length: noiseCount }, (_, index) => nuisances[index % 2] + 0.5 * sampleNormal());
      return [...[Math.cos, Math.sin].map((wave) => wave(angle + phase) + 0.1 * sampleNormal()), ...noise];
    };
    return [
      `${note} ${rowIndex + 1}`,
      (180 / Math.PI) * angle,
      angle > 0 ? "north" : "south",
      ...sampleView(0),
      ...sampleView(1),
    ];
  });
  return formatTable(["note", "heading", "side", ...listNames("a"), ...listNames("b")].join(), rows);
}

/** The settings with which `senses` finds the ring in `createRingTable`. */
export const RING_SETTINGS = { viewA: "a*", viewB: "b*", outputs: 2, steps: 300 };
