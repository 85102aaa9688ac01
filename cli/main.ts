#!/usr/bin/env node
// The `coherence-playground` command.
import { statSync } from "node:fs";
import { cp, readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { version } from "../package.json";
import { serveSite } from "../scripts/server.ts";
import { handleDepthCommand } from "./depth.ts";
import { parseFlags } from "./flags.ts";
import { handleEncodeCommand } from "./model/encode.ts";
import { handleFitCommand } from "./model/fit.ts";
import { handlePreviewCommand } from "./preview.ts";
import { handleRunCommand } from "./run.ts";

const USAGE = `Coherence Playground ${version}

  coherence-playground [--port 8080]     Serve the site on the loopback interface
  coherence-playground export DIR        Write the site to a directory, for hosting
  coherence-playground run LINK...       Train what each link, or line from "Copy result", describes
  coherence-playground run ID [NAME=VALUE,VALUE...]...
                                         Train an experiment with every combination of these values
  coherence-playground preview FILE [NAME=VALUE]...
                                         Show what is read from a table, and what is left out
  coherence-playground depth LEFT [RIGHT] [NAME=VALUE]... --out DIR
                                         Write the disparities and the point cloud of a stereo pair
  coherence-playground fit FILE [FILE]   Fit a model to two views: columns of one CSV or .npy file, or a file each
  coherence-playground fit FILE --series Fit a model to a time series: a CSV or .npy file with a row for each step
  coherence-playground fit FILE --frames Fit a model to a video: a .npy file of frames, in order
  coherence-playground fit PICTURES      Fit a model to a directory of pictures, or a .npy file of images
  coherence-playground encode MODEL FILE Compute a fitted model's embeddings of another file

Options of run:
  --seeds 1-10,15    Repeat each configuration with these seeds
  --links FILE       Read links or result lines from a file, one per line
  --data NAME=FILE   Use a file as input data, such as table=survey.csv, left=a.jpg, pictures=DIRECTORY or frames=a.npy
  --out FILE         Write the CSV to this file instead of standard output
  --force            Replace the file of --out if it exists
  --jobs N           Train this many runs in parallel; by default, one per core

Options of fit:
  --view-a COLUMNS   The columns of each view: names, patterns and ranges, such as age,n*,x0:x9
  --view-b COLUMNS
  --columns COLUMNS  The columns of a series; by default, all measurements
  --image-size N     Resize pictures to this many pixels a side; by default, 32
  --out DIR          Write the model, embeddings and metrics here; by default, to ./model
  --format csv|npy   The format of the embeddings; by default, that of the input
  --force            Replace those files if they exist
  --objective NAME   imax (the default), discreteImax, infoNce, vicreg, barlowTwins, byol, simSiam or dino
  --formula TEXT     Minimise this loss of the outputs a and b instead
  --output-size N, --cluster-count N, --layers 64,64, --steps N, --batch-size N, --learning-rate X, --seed N
                     These and all other config keys: see docs/model-api.md
  --config FILE      Read config keys from a JSON file

Options of encode:
  --view a|b         Encode only this view; by default, each whose columns the file has
  --columns COLUMNS  Use these columns, instead of matching the model's by name
  --out FILE         Write a .csv or .npy file instead of CSV to standard output
  --force            Replace the file of --out if it exists

Options of fit and encode for a series:
  --trial COLUMNS    Start a sequence wherever these CSV columns change, or none; by default, columns such as "trial"
  --sequence-lengths 500,250
                     The number of rows in each sequence; with --frames, of frames

Options of fit and encode for CSV files, which are otherwise detected:
  --separator comma|semicolon|tab|bar|space, --header LINE|none, --missing CODES|none, --skip-lines 5,101-103`;

const USAGE_ERROR_EXIT_CODE = 2;
const SITE_DIRECTORY = join(import.meta.dirname, "..", "dist");

/** Throws if a file of the site already exists in `directory`. */
async function rejectExistingFiles(directory: string): Promise<void> {
  for (const name of await readdir(SITE_DIRECTORY, { recursive: true })) {
    const path = join(directory, name);
    if (statSync(path, { throwIfNoEntry: false })?.isFile()) {
      throw new Error(`export would overwrite ${path}. Export to a different directory.`);
    }
  }
}

/** Copies the site into the directory that `args` names. It overwrites only an earlier export. */
async function handleExportCommand(args: string[]): Promise<void> {
  const [outputDirectory, ...extraArguments] = parseFlags({ args, allowPositionals: true }).positionals;
  if (!outputDirectory || extraArguments.length > 0)
    throw new Error("export takes one directory: coherence-playground export DIR");
  const existingIndex = await readFile(join(outputDirectory, "index.html"), "utf8").catch(() => undefined);
  if (existingIndex !== undefined && !existingIndex.includes("<title>Coherence Playground")) {
    throw new Error(`${outputDirectory} already holds another site's index.html. Export to a different directory.`);
  }
  if (existingIndex === undefined) await rejectExistingFiles(outputDirectory);
  await cp(SITE_DIRECTORY, outputDirectory, { recursive: true });
  console.log(`The site is in ${outputDirectory}. Copy that directory to any static host.`);
}

async function main(args: string[]): Promise<void> {
  const [command, ...commandArgs] = args;
  if (args.includes("--help") || args.includes("-h")) return console.log(USAGE);
  if (command === "--version") return console.log(version);
  if (command === "depth") return handleDepthCommand(commandArgs);
  if (command === "export") return handleExportCommand(commandArgs);
  if (command === "preview") return handlePreviewCommand(commandArgs);
  if (command === "fit") return handleFitCommand(commandArgs);
  if (command === "encode") return handleEncodeCommand(commandArgs);
  if (command === "run") return handleRunCommand(commandArgs);
  if (command && !command.startsWith("-")) throw new Error(`There is no command "${command}".\n\n${USAGE}`);
  return serveSite(SITE_DIRECTORY, parseFlags({ args, options: { port: { type: "string" } } }).values.port);
}

// The reader of a pipe has exited, as `head` does.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
  process.exit(1);
});

main(process.argv.slice(2)).catch((error: Error) => {
  console.error(error.message);
  // Also ends any runs that are still training, whose results could not be written.
  process.exit(USAGE_ERROR_EXIT_CODE);
});
