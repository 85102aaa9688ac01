import { type ComponentChildren, Fragment } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { BackendChoice, Column } from "../client/index.ts";
import { BENCHMARK_LINK } from "../common/link.ts";
import { isPanelVisible, pageOptions } from "../common/pageOptions.ts";
import { ExportButtons } from "../features/export/ExportButtons.tsx";
import { keepInProjectorViewport } from "../features/sharing/layout.ts";
import { hasFiles } from "../state/loadedFiles.ts";
import type { ParamValues } from "../state/parameters.ts";
import { isSnapshotStale } from "../state/sessionState.ts";
import { ColumnControls } from "../ui/ColumnControls.tsx";
import { PageLink } from "../ui/PageLink.tsx";
import { type FormulaStart, ParameterEditorContext } from "../ui/parameterEditor.ts";
import { IsUntrainedContext } from "../ui/untrainedContext.ts";
import { createLazyView } from "../views/lazyView.tsx";
import { Panels, type PanelsProps } from "../views/Panels.tsx";
import { FileInputs } from "./FileInputs.tsx";
import { FormulaColumn, useOpenFormula } from "./FormulaColumn.tsx";
import { Headline } from "./Headline.tsx";
import { Scoreboard } from "./Scoreboard.tsx";
import { skipToElement } from "./SkipLinks.tsx";
import type { SessionProps } from "./sessionProps.ts";
import "./playground.css";

const EmbeddingPanels = createLazyView(async () => (await import("../views/EmbeddingPanels.tsx")).EmbeddingPanels);
const LanePanels = createLazyView(async () => (await import("../views/LanePanels.tsx")).LanePanels);

const COLUMNS: { column: Column; title: string }[] = [
  { column: "stimulus", title: "Input data" },
  { column: "learner", title: "Model" },
  { column: "result", title: "Results" },
];

/** One experiment: its headline, which includes `children`, its three columns and its back end. */
export function Playground({ session, state, children }: SessionProps & { children?: ComponentChildren }) {
  const { experiment, values, snapshot, previousCurvesByPanel } = state;
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => (ref.current ? keepInProjectorViewport(ref.current) : undefined), []);
  const isStale = isSnapshotStale(state);
  const isRewound = !!state.rewoundEntry;
  const hasFile = hasFiles(state.files);
  const [openFormula, setOpenFormula] = useOpenFormula(experiment.id);
  // Both are memoised, so that a new snapshot does not render the controls again.
  const editor = useMemo(
    () => ({
      params: experiment.params,
      values,
      setValues: (changes: ParamValues) => session.settings.setValues(changes),
      openFormulaEditor: (name: string, start?: FormulaStart) => setOpenFormula({ name, start }),
      queryRun: isRewound ? undefined : session.training.queryRun.bind(session.training),
    }),
    [experiment, values, isRewound],
  );
  const columnControls = useMemo(
    () => COLUMNS.map(({ column }) => <ColumnControls key={column} column={column} hasFile={hasFile} />),
    [hasFile],
  );
  return (
    <ParameterEditorContext.Provider value={editor}>
      <div class="playground" ref={ref} aria-busy={isStale}>
        <Headline session={session} state={state}>
          {children}
        </Headline>
        <div class="columns">
          {COLUMNS.map(({ column, title }, columnIndex) => (
            <Fragment key={column}>
              {column === "result" && openFormula && (
                <FormulaColumn
                  session={session}
                  state={state}
                  {...openFormula}
                  onClose={() => setOpenFormula(undefined)}
                />
              )}
              <section class={`column ${column}`} aria-label={title}>
                <h2>{title}</h2>
                {column === "result" && snapshot && <Scoreboard snapshot={snapshot} isStale={isStale} />}
                <IsUntrainedContext.Provider value={snapshot?.step === 0}>
                  <ColumnPanels
                    panels={snapshot?.panels.filter((panel) => panel.column === column) ?? []}
                    previousCurves={previousCurvesByPanel}
                  />
                </IsUntrainedContext.Provider>
                {column === "stimulus" && <FileInputs session={session} state={state} />}
                {column === "result" && <ExportButtons session={session} state={state} />}
                {columnControls[columnIndex]}
              </section>
            </Fragment>
          ))}
        </div>
        <BackendBar session={session} state={state} />
      </div>
    </ParameterEditorContext.Provider>
  );
}

/** An embedding or a race needs most of the page's width, so a column that has one is laid out differently. */
function ColumnPanels(props: PanelsProps) {
  if (props.panels.some((panel) => panel.view.kind === "lane")) return <LanePanels {...props} />;
  const hasEmbedding = props.panels.some((panel) => panel.view.kind === "embedding" && isPanelVisible(panel));
  return hasEmbedding ? <EmbeddingPanels {...props} /> : <Panels {...props} />;
}

/** The back end menu if there is a choice, the back end that is in use and why, and a link to the lesson. */
function BackendBar({ session, state: { backend, snapshot, isRestarting } }: SessionProps) {
  // Without a snapshot the menu stays, since another back end may be able to create the run.
  const hasChoice = "gpu" in navigator && (snapshot?.backend.supportsGpu ?? true);
  return (
    <div class="backend">
      {hasChoice && (
        <label class="field">
          Back end
          <select
            value={backend}
            onChange={(event) => session.training.setBackend(event.currentTarget.value as BackendChoice)}
          >
            <option value="auto">Auto</option>
            <option value="cpu">CPU</option>
            <option value="gpu">GPU</option>
          </select>
        </label>
      )}
      <p aria-live="polite">
        {isRestarting && "Starting…"}
        {!isRestarting && snapshot && (
          <>
            <b>Running on the {snapshot.backend.kind.toUpperCase()}:</b> {snapshot.backend.reason}.
          </>
        )}
      </p>
      {hasChoice && !pageOptions.embed && <PageLink hash={BENCHMARK_LINK}>Benchmark</PageLink>}
      <button type="button" class="lesson-link" onClick={() => skipToElement("#lesson")}>
        Read the lesson ↓
      </button>
    </div>
  );
}
