// Saving, opening and exporting runs as files. Each function reports its own errors through the session.

import type { BackendChoice } from "../../client/index.ts";
import { formatRecordsAsCsv } from "../../common/csv.ts";
import { formatError } from "../../common/errors.ts";
import type { RunConfig } from "../../state/runConfig.ts";
import { openSavedRun } from "../../state/savedRun.ts";
import type { Session } from "../../state/session.ts";
import { downloadFile } from "../../ui/download.ts";

/** Returns the common start of the names of a run's files. */
export const formatFileStem = ({ experiment, values }: RunConfig) => `${experiment.id}-seed${values.seed}`;

/** Downloads the session's run, whose configuration is `config`, as a safetensors file. */
export async function downloadRun(session: Session, config: RunConfig) {
  const savedBytes = await session.training.queryRun((run) => run.save());
  if (savedBytes) downloadFile(`${formatFileStem(config)}.safetensors`, savedBytes);
}

/** Downloads the run's metrics as CSV, with one row per recorded step. */
export async function downloadHistory(session: Session, config: RunConfig) {
  const history = await session.training.queryRun((run) => run.history());
  if (!history) return;
  downloadFile(`${formatFileStem(config)}-history.csv`, formatRecordsAsCsv(history, ["step", "score", "objective"]));
}

/** Downloads `fileName`, one of the snapshot's `exports`. */
export async function downloadExport(session: Session, fileName: string) {
  const bytes = await session.training.queryRun((run) => run.export(fileName));
  if (bytes) downloadFile(fileName, bytes);
}

/** Replaces the session's run by the one saved in `file`. */
export async function openRunFile(session: Session, file: File, backend: BackendChoice) {
  try {
    session.settings.resumeSavedRun(await openSavedRun(file, backend));
  } catch (error) {
    session.reportError(`${file.name} was not opened. ${formatError(error)}`);
  }
}
