// Describes, as JSON, the parts of a build that users depend on. Labels and help texts are left out, and lists whose
// order does not matter are sorted. `library` is the build's module, as imported from lib/index.js.
import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { getFastQuery, parseQuery, resolveProjectPath } from "./files.js";
import { parseSavedRun } from "./savedRun.js";

/** Fields of a result whose keys depend on the experiment. */
const MAP_FIELDS = new Set(["metrics", "terms", "values", "chosen", "data"]);

const hashBytes = (bytes) => hash("sha256", bytes).slice(0, 16);
const hashJson = (value) => hashBytes(JSON.stringify(value));
const getSortedKeys = (object) => Object.keys(object).sort();
const mapByKey = (items, getEntry) => Object.fromEntries(items.map(getEntry));

/** One string, so that a comparison that allows additions still requires all of `entries` to be equal. */
const formatEntries = (entries) =>
  entries
    .map(([name, value]) => `${name}=${JSON.stringify(value)}`)
    .sort()
    .join(" ");

/** The release has no `formula`, so its links all meet the condition that there is none. */
const isReleasedCondition = ({ name, isNegated }) => name !== "formula" || isNegated;

function describeParameter(parameter) {
  const { kind, min, max, length, longest, choices, effect, follows, withFile, conditions } = parameter;
  return {
    ...{ kind, default: parameter.default, min, max, length, longest, choices: choices?.toSorted(), effect },
    ...{ follows: follows ?? undefined, withFile: withFile ?? undefined },
    conditions: formatEntries(
      conditions.filter(isReleasedCondition).map(({ name, values }) => [name, values.toSorted()]),
    ),
  };
}

/** Describes one entry of `experiments()`. */
export function describeDeclaration({ params, presetDetails, slots }) {
  return {
    parameters: mapByKey(params, (parameter) => [parameter.name, describeParameter(parameter)]),
    presets: mapByKey(presetDetails, ({ name, values }) => [name, formatEntries(Object.entries(values))]),
    inputs: mapByKey(slots, ({ name, kind }) => [name, kind]),
  };
}

/** Adds to `paths` the path of every field in `value`, such as `snapshot.panels.view<plot>.series.x`. */
function collectFieldPaths(value, path, paths) {
  if (Array.isArray(value)) {
    for (const item of value) if (item instanceof Object) collectFieldPaths(item, path, paths);
  } else if (value instanceof Object && !ArrayBuffer.isView(value)) {
    const variant = value.kind ? `<${value.kind}>` : "";
    for (const [name, field] of Object.entries(value)) {
      const fieldPath = `${path}${variant}.${name}`;
      paths.add(fieldPath);
      if (!MAP_FIELDS.has(name)) collectFieldPaths(field, fieldPath, paths);
    }
  }
}

/** Returns the path of every field in the results of the library's functions and run methods, over all experiments. */
export async function listResultFields(library) {
  const paths = new Set();
  for (const experiment of await library.experiments()) {
    const settings = parseQuery(getFastQuery(experiment.id));
    const run = await library.createRun(experiment.id, settings);
    const results = {
      experiments: experiment,
      resolveSettings: await library.resolveSettings(experiment.id, settings),
      checkpoint: await run.checkpoint(),
      sample: await run.sample(1),
      setup: await run.setup(),
      snapshot: await run.snapshot(),
    };
    for (const [name, result] of Object.entries(results)) collectFieldPaths(result, name, paths);
    run.dispose();
  }
  return [...paths].sort();
}

function hashTensors(bytes) {
  const { tensors, getTensorBytes } = parseSavedRun(bytes);
  return mapByKey(getSortedKeys(tensors), (name) => {
    const { dtype, shape } = tensors[name];
    return [name, `${dtype}[${shape}] ${hashBytes(getTensorBytes(name))}`];
  });
}

/** Trains `preset` of experiment `id` from step 0 with the fast settings, and describes the result. */
export async function describePresetRun(library, id, preset) {
  const run = await library.createRun(id, { ...parseQuery(getFastQuery(id)), preset });
  await run.train();
  const { panels, metrics, terms, exports } = await run.snapshot();
  const tensorHash = hashJson(hashTensors(await run.save()));
  run.dispose();
  return {
    panels: panels.map((panel) => panel.id).sort(),
    metrics: getSortedKeys(metrics),
    terms: getSortedKeys(terms),
    exports: exports.map(({ name }) => name).sort(),
    score: metrics.score,
    tensorHash,
  };
}

/** Loads the saved fixture of experiment `id`, trains it past its next history point, and describes the result. */
export async function describeResumedRun(library, id) {
  const bytes = readFileSync(resolveProjectPath(`tests/fixtures/saved/${id}-format1.safetensors`));
  const run = await library.loadRun(bytes);
  const metrics = await run.train({ steps: JSON.parse(parseSavedRun(bytes).runJson).history.interval + 1 });
  const saved = await run.save();
  const sample = await run.sample(3);
  const predictions = await run.predict(sample.inputs);
  run.dispose();

  const metadata = JSON.parse(parseSavedRun(saved).runJson);
  const { format, experiment, step, settings, history } = metadata;
  const metricKeys = [...new Set(history.points.flatMap(Object.keys))].sort();
  return {
    metadataKeys: getSortedKeys(metadata),
    metadata: { format, experiment, step, settings, historyInterval: history.interval },
    historyHashes: mapByKey(metricKeys, (key) => [key, hashJson(history.points.map((point) => point[key]))]),
    tensors: hashTensors(saved),
    metrics,
    sampleHash: hashJson([sample.inputs, sample.truth]),
    predictionHash: hashJson(predictions),
  };
}

/** Describes runs that hold user input: the tensors that store each input, and the pixels that a stroke string draws. */
export async function describeUserInputs(library) {
  const createImage = (width, shift) => ({
    width,
    height: 32,
    data: Uint8Array.from({ length: width * 32 }, (_, index) => (index + shift) ** 2 % 251),
  });
  const rows = Array.from({ length: 99 }, (_, rowIndex) => [rowIndex % 7, rowIndex % 11]);
  const drawings = `wall\n${"##......\n".repeat(8)}\nstripes\n${"########\n........\n".repeat(4)}`;
  const description = {};
  for (const [id, data] of [
    ["pictionary", { drawings }],
    ["senses", { table: ["p,q", ...rows].join("\n") }],
    ["photos", { left: createImage(64, 0), right: createImage(64, 2) }],
    ["photos", { sideBySide: createImage(128, 0) }],
  ]) {
    const run = await library.createRun(id, parseQuery(getFastQuery(id)), { data });
    description[Object.keys(data).join()] = hashTensors(await run.save());
    run.dispose();
  }

  const run = await library.createRun("painting", { cases: 200, preset: "blank", strokes: "_KK2K22.gI0z-" });
  const { panels } = await run.snapshot();
  description.strokes = { pixelHash: hashBytes(panels.find(({ id }) => id === "painting").view.pixels) };
  run.dispose();
  return description;
}
