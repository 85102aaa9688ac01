// A collection of pictures as an experiment's input, in the library and on the command line.
import "../support/requireFreshBuild.js";
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, posix } from "node:path";
import { test } from "node:test";
import { createRun, decodeImage, loadRun } from "coherence-playground";
import { parseCsv } from "../support/csv.js";
import { resolveProjectPath } from "../support/files.js";
import { PICTURE_PATHS, writePictureDirectory } from "../support/pictures.js";

test("the command line reads a directory as the collection that the library takes", async (context) => {
  const directory = writePictureDirectory(mkdtempSync(join(tmpdir(), "coherence-pictures-")));
  context.after(() => rmSync(directory, { recursive: true }));
  const decodeFile = (path) => decodeImage(readFileSync(join(directory, path)), { side: 32, channelCount: 3 });
  const pictures = {
    side: 32,
    channelCount: 3,
    data: Buffer.concat((await Promise.all(PICTURE_PATHS.map(decodeFile))).map(({ data }) => data)),
    names: PICTURE_PATHS,
    labels: PICTURE_PATHS.map((path) => posix.basename(posix.dirname(path))),
  };
  const run = await createRun("images", { steps: 10, clusters: 2 }, { data: { pictures } });
  context.after(() => run.dispose());
  const { objective } = await run.train();

  const args = ["run", "images", "steps=10", "clusters=2", "--data", `pictures=${directory}`];
  const { stdout, stderr, status } = spawnSync(process.execPath, [resolveProjectPath("lib/command.js"), ...args]);
  assert.equal(status, 0, String(stderr));
  assert.deepEqual(String(stderr).match(/^Skipped ".*?"/gm), ['Skipped "bars/damaged.jpg"']);
  assert.equal(Number(parseCsv(stdout)[0].objective), objective);

  const { saved } = await run.checkpoint();
  await assert.rejects(loadRun(saved), /pictures/);
  const copy = await loadRun(saved, { data: { pictures } });
  context.after(() => copy.dispose());
  assert.deepEqual(await copy.save(), await run.save());
});
