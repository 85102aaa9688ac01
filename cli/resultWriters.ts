// Writes the results of `run` as they arrive, so that a killed command keeps the runs that had finished.
import { appendFileSync, statSync, writeFileSync } from "node:fs";
import { formatRowsAsCsv } from "../www/common/csv.ts";
import { type OverwriteRules, validateOutputPath, writeOutputFile } from "./outputFiles.ts";
import type { Job } from "./pool.ts";
import { groupJobsByMetrics, type ResultTable } from "./resultTable.ts";

export interface ResultWriter {
  /** Call after the result of `job` has been added to the table. */
  writeResult(job: Job): void;
  /** Call after the last result. */
  finish?(): void;
}

export interface OutputOptions extends OverwriteRules {
  /** By default, the results go to standard output. */
  path?: string;
}

/** Throws if the output cannot or must not be written. An existing file is unchanged until the first result. */
export function openResultWriter(table: ResultTable, { path, canOverwrite, inputPaths }: OutputOptions): ResultWriter {
  if (path === undefined) return new StreamWriter(table, (text) => process.stdout.write(text));
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
  if (stats?.isCharacterDevice() || stats?.isFIFO())
    return new StreamWriter(table, (text) => appendFileSync(path, text));
  if (!stats) {
    writeFileSync(path, formatRowsAsCsv([table.listColumns()]), { flag: "wx" });
    return new FileWriter(table, path);
  }
  validateOutputPath(path, { canOverwrite, inputPaths });
  return new FileWriter(table, path);
}

/** Appends each row, and replaces the file whenever a row adds a column. At the end, the rows are in the jobs' order. */
class FileWriter implements ResultWriter {
  readonly #table: ResultTable;
  readonly #path: string;
  #writtenColumnCount = 0;

  constructor(table: ResultTable, path: string) {
    this.#table = table;
    this.#path = path;
  }

  writeResult(job: Job): void {
    if (this.#table.listColumns().length > this.#writtenColumnCount) this.#replaceFile();
    else appendFileSync(this.#path, this.#formatRows([job]));
  }

  finish(): void {
    this.#replaceFile();
  }

  #replaceFile(): void {
    const columns = this.#table.listColumns();
    writeOutputFile(this.#path, [formatRowsAsCsv([columns]), this.#formatRows(this.#table.jobs)]);
    this.#writtenColumnCount = columns.length;
  }

  #formatRows(jobs: Job[]): string {
    const columns = this.#table.listColumns();
    const rows = jobs.map((job) => this.#table.getRow(job)).filter((row) => row !== undefined);
    return formatRowsAsCsv(rows.map((row) => columns.map((column) => row[column])));
  }
}

/**
 * Writes the rows in the jobs' order, to an output that cannot be rewritten. The header waits for one result of each
 * group of jobs. A metric that it then lacks goes into the column `otherMetrics`, as JSON.
 */
class StreamWriter implements ResultWriter {
  readonly #table: ResultTable;
  readonly #writeText: (text: string) => void;
  /** The groups in which no job has reported metrics, and some job still may. */
  #pendingGroups: Job[][];
  #columns?: string[];
  #nextJobIndex = 0;

  constructor(table: ResultTable, writeText: (text: string) => void) {
    this.#table = table;
    this.#writeText = writeText;
    this.#pendingGroups = groupJobsByMetrics(table.jobs);
  }

  writeResult(job: Job): void {
    const table = this.#table;
    const hasMetrics = table.getRow(job)?.step !== undefined;
    this.#pendingGroups = this.#pendingGroups.filter(
      (group) => !(hasMetrics && group.includes(job)) && group.findLast((member) => !table.getRow(member)),
    );
    if (this.#pendingGroups.length > 0) return;
    if (!this.#columns) {
      this.#columns = table.listColumns();
      this.#writeText(formatRowsAsCsv([[...this.#columns, "otherMetrics"]]));
    }
    const columns = this.#columns;
    for (; this.#nextJobIndex < table.jobs.length; this.#nextJobIndex++) {
      const row = table.getRow(table.jobs[this.#nextJobIndex]);
      if (!row) return;
      const otherEntries = Object.entries(row).filter(([name]) => !columns.includes(name));
      const otherMetrics = otherEntries.length > 0 ? JSON.stringify(Object.fromEntries(otherEntries)) : undefined;
      this.#writeText(formatRowsAsCsv([[...columns.map((column) => row[column]), otherMetrics]]));
    }
  }
}
