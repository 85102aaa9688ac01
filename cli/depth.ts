// `coherence-playground depth`: matches a stereo pair, and writes its disparities and its point cloud.
import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createRun, type TrainResult } from "../www/client/index.ts";
import { readPhotoFile } from "./dataFiles.ts";
import { parseAssignments, parseFlags } from "./flags.ts";

const OPTIONS = { out: { type: "string" }, force: { type: "boolean", default: false } } as const;
const USAGE = "coherence-playground depth LEFT [RIGHT] [NAME=VALUE]... --out DIR";

const isAssignment = (argument: string) => /^\w+=/.test(argument) && !existsSync(argument);

async function readPair(paths: string[]) {
  if (paths.length === 1) return readPhotoFile("sideBySide", paths[0]);
  const left = await readPhotoFile("left", paths[0]);
  const right = await readPhotoFile("right", paths[1]);
  if (left.right || right.left) throw new Error(`${paths[left.right ? 0 : 1]} holds both images. Give it alone.`);
  return { ...left, ...right };
}

function formatResult(result: TrainResult): string {
  const { reversed, verticalOffset, rotation, zoom, searchMin, searchMax, confidence } = result;
  return [
    `Eye order: ${reversed ? "swapped" : "as given"}`,
    `Alignment: offset ${verticalOffset.toFixed(1)} px, rotation ${rotation.toFixed(2)}°, zoom ${(100 * zoom).toFixed(1)}%`,
    `Disparities searched: ${searchMin} to ${searchMax} px`,
    `Expected fraction within 2 px: ${confidence.toFixed(3)}`,
  ].join("\n");
}

/** `args` are the arguments after `depth`. Throws on a usage error, and on a file that cannot be read or written. */
export async function handleDepthCommand(args: string[]): Promise<void> {
  const { values: options, positionals } = parseFlags({ args, options: OPTIONS, allowPositionals: true });
  const { out: outputDirectory, force: canOverwrite } = options;
  const paths = positionals.filter((argument) => !isAssignment(argument));
  if (!outputDirectory || paths.length < 1 || paths.length > 2) {
    throw new Error(`depth takes one or two image files, and an output directory: ${USAGE}`);
  }
  const run = await createRun("photos", parseAssignments(positionals.filter(isAssignment)), {
    data: await readPair(paths),
  });
  try {
    const outputs = (await run.snapshot()).exports.map(({ name }) => ({ name, path: join(outputDirectory, name) }));
    const existingPath = outputs.find(({ path }) => existsSync(path))?.path;
    if (existingPath && !canOverwrite) {
      throw new Error(`${existingPath} already exists. Choose another directory, or add --force to replace it.`);
    }
    await mkdir(outputDirectory, { recursive: true });
    const result = await run.train();
    for (const { name, path } of outputs) await writeFile(path, await run.export(name));
    console.log(`${formatResult(result)}\nWrote ${outputs.map(({ path }) => path).join(", ")}`);
    if (result.warning) console.error(`Warning: ${result.warning}`);
  } finally {
    run.dispose();
  }
}
