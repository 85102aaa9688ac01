// The flags of `fit` that set keys of the model's config. The core validates the values.
import type { ModelConfig } from "../../www/client/index.ts";
import { readTextFile } from "../dataFiles.ts";

/** Text that is not a finite number stays text, so that the core's error quotes it. */
const parseNumber = (text: string) => (text.trim() && Number.isFinite(Number(text)) ? Number(text) : text);

/** Parses sizes such as "64,64", or a JSON list of layers. */
const parseLayers = (text: string) => JSON.parse(text.trim().startsWith("[") ? text : `[${text}]`);

/** For each config key, the parser of its flag's value, or "boolean" for a flag with a `--no-` form. */
const CONFIG_FLAGS = {
  objective: String,
  constants: JSON.parse,
  outputSize: parseNumber,
  layers: parseLayers,
  augmentations: JSON.parse,
  imageSize: parseNumber,
  patchSize: parseNumber,
  windowSize: parseNumber,
  maxLag: parseNumber,
  detectCuts: "boolean",
  smoothOutputs: "boolean",
  steps: parseNumber,
  batchSize: parseNumber,
  learningRate: parseNumber,
  weightDecay: parseNumber,
  seed: parseNumber,
  clusterCount: parseNumber,
  sharedEncoder: "boolean",
  heldOutFraction: parseNumber,
  backend: String,
  predictor: "boolean",
  targetMomentum: parseNumber,
  stopGradient: "boolean",
} satisfies Record<keyof ModelConfig, "boolean" | ((text: string) => unknown)>;

const toFlagName = (key: string) => key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

/** For `parseFlags`. */
export const CONFIG_OPTIONS = {
  ...Object.fromEntries(
    Object.entries(CONFIG_FLAGS).map(([key, parser]) => [
      toFlagName(key),
      { type: parser === "boolean" ? "boolean" : "string" } as const,
    ]),
  ),
  formula: { type: "string" },
  config: { type: "string" },
} as const;

/** Calls `parse`, and names `source` in its syntax error. */
function parseJsonValue(source: string, parse: (text: string) => unknown, text: string): unknown {
  try {
    return parse(text);
  } catch (cause) {
    throw new Error(`${source} is not valid JSON: ${(cause as Error).message}`, { cause });
  }
}

async function readConfigFile(path: string): Promise<object> {
  const config = parseJsonValue(`--config ${path}`, JSON.parse, await readTextFile(path));
  if (typeof config === "object" && config !== null && !Array.isArray(config)) return config;
  throw new Error(`--config ${path} must hold a JSON object.`);
}

/** Returns the config that `flags` describe. A flag overrides the file of `--config`. */
export async function readConfig(flags: Record<string, string | boolean | undefined>): Promise<ModelConfig> {
  const config: Record<string, unknown> =
    typeof flags.config === "string" ? { ...(await readConfigFile(flags.config)) } : {};
  for (const [key, parser] of Object.entries(CONFIG_FLAGS)) {
    const value = flags[toFlagName(key)];
    if (value === undefined) continue;
    config[key] = typeof parser === "string" ? value : parseJsonValue(`--${toFlagName(key)}`, parser, String(value));
  }
  if (flags.formula !== undefined) {
    if (flags.objective !== undefined) throw new Error("Give --objective or --formula, not both.");
    config.objective = { formula: flags.formula };
  }
  return config;
}
