import { useEffect, useState } from "preact/hooks";
import { type FormulaScope, inspectFormula } from "../../client/formulas.ts";
import type { FormulaReport } from "../../client/index.ts";
import { sleep } from "../../common/timeout.ts";

/** Time for which a text must be unchanged before its error is shown, so that an unfinished word is not one. */
const ERROR_DELAY_MS = 300;

/**
 * Returns the core's `report` on `text`, or `undefined` while that is pending, and the latest report on a text without
 * a syntax error.
 */
export function useReport(scope: FormulaScope, text?: string) {
  const [latest, setLatest] = useState<{ text: string; report: FormulaReport }>();
  const [parsedReport, setParsedReport] = useState<FormulaReport>();
  useEffect(() => {
    if (text === undefined) return;
    let isStale = false;
    inspectFormula(scope, text).then(async (report) => {
      if (report.error) await sleep(ERROR_DELAY_MS);
      if (isStale) return;
      setLatest({ text, report });
      if (report.texLines.length > 0 || !text.trim()) setParsedReport(report);
    });
    return () => {
      isStale = true;
    };
  }, [scope, text]);
  return { report: latest?.text === text ? latest?.report : undefined, parsedReport, hasError: !!latest?.report.error };
}
