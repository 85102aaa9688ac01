// Reads the files of `--data`, and decides which jobs train on each.
import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { decodeText, experiments, type InputDataByName } from "../www/client/index.ts";
import { decodePhotoInput } from "../www/client/stereoFile.ts";
import { readClipFiles } from "./clipFiles.ts";
import { listNamedFiles } from "./jobs.ts";
import { readPictureCollection } from "./pictureCollection.ts";
import type { Job } from "./pool.ts";

export interface DataFile {
  /** The name of the experiment's input, such as "table". */
  inputName: string;
  path: string;
  /** By input name. A stereo file fills two inputs. */
  contents: InputDataByName;
}

/** Rejects, with `path` in the message, if the file cannot be read or if `decode` fails. */
async function readAndDecodeFile<T>(path: string, decode: (bytes: Uint8Array) => T | Promise<T>): Promise<T> {
  const bytes = await readFile(path);
  try {
    return await decode(bytes);
  } catch (cause) {
    throw new Error(`${path}: ${(cause as Error).message}`, { cause });
  }
}

/** Reads a UTF-8 file. */
export const readTextFile = (path: string) => readAndDecodeFile(path, decodeText);

/** Returns the image at `path` as the input `inputName`, or as `left` and `right` if the file holds both. */
export const readPhotoFile = (inputName: string, path: string) =>
  readAndDecodeFile(path, (bytes) => decodePhotoInput(inputName, bytes, path));

/** Reads the file of an `assignment` of the form `NAME=FILE`. */
export async function readDataFile(assignment: string): Promise<DataFile> {
  const [, inputName, path] = /^([^=]+)=(.+)$/s.exec(assignment) ?? [];
  if (!inputName) throw new Error(`--data takes NAME=FILE, not "${assignment}".`);
  const input = (await experiments()).flatMap(({ slots }) => slots).find(({ name }) => name === inputName);
  // An unknown name is reported once the jobs are known.
  if (!input) return { inputName, path, contents: {} };
  if (input.kind === "clips") return { inputName, path, contents: { [inputName]: await readClipFiles(path) } };
  if (input.kind === "pictures")
    return { inputName, path, contents: { [inputName]: await readPictureCollection(path) } };
  const contents =
    input.kind === "text" ? { [inputName]: await readTextFile(path) } : await readPhotoFile(inputName, path);
  return { inputName, path, contents };
}

/** Returns the name of `file` as `listNamedFiles` would. */
const quoteFileName = ({ path }: DataFile) => JSON.stringify(basename(path)).normalize();

/**
 * Returns `jobs` with their data. A result line gets exactly the files that it names, and fails if one is missing. Any
 * other job gets the files that its experiment takes and that no result line names. Throws if a file is left unused.
 */
export async function assignDataFiles(jobs: Job[], files: DataFile[]): Promise<Job[]> {
  const catalogue = await experiments();
  const allNamedFiles = new Set(jobs.flatMap((job) => listNamedFiles(job) ?? []));
  const unusedFiles = new Set(files);

  function assignFiles(job: Job): Job {
    const namedFiles = listNamedFiles(job);
    const inputs = catalogue.find(({ id }) => id === job.id)?.slots ?? [];
    const jobFiles = files.filter((file) => {
      if (namedFiles) return namedFiles.includes(quoteFileName(file));
      return !allNamedFiles.has(quoteFileName(file)) && inputs.some(({ name }) => name === file.inputName);
    });
    for (const file of jobFiles) unusedFiles.delete(file);
    const missingName = namedFiles?.find((name) => !jobFiles.map(quoteFileName).includes(name));
    if (missingName !== undefined) {
      const flags = inputs.map(({ name }) => `--data ${name}=FILE`).join(" or ");
      const advice = flags ? `Give it with ${flags}` : "This experiment takes no files";
      return { ...job, error: `This result was obtained with the file ${missingName}, which is missing. ${advice}.` };
    }
    const entries = jobFiles.flatMap(({ contents }) => Object.entries(contents));
    const data = Object.fromEntries(entries);
    const paths = jobFiles.map(({ path }) => path);
    if (Object.keys(data).length < entries.length) {
      throw new Error(`--data gives one run several files for the same input: ${paths.join(", ")}.`);
    }
    return { ...job, input: { data, paths } };
  }

  const assignedJobs = jobs.map(assignFiles);
  for (const { inputName, path } of unusedFiles) {
    throw new Error(
      `No run uses --data ${inputName}=${path}. It needs a result line that names the file, ` +
        `or a link or an experiment that takes data called "${inputName}".`,
    );
  }
  return assignedJobs;
}
