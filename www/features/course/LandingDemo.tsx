import { useEffect, useRef } from "preact/hooks";
import type { Panel } from "../../client/index.ts";
import { formatLink } from "../../common/link.ts";
import type { ExperimentSummary } from "../../state/catalogue.ts";
import type { ParamValues } from "../../state/parameters.ts";
import { isScheduleComplete } from "../../state/sessionState.ts";
import { storeUserInputs } from "../../state/userInputs.ts";
import { tabState, writeTabState } from "../../storage/tabState.ts";
import { Control } from "../../ui/Control.tsx";
import { ErrorList } from "../../ui/ErrorList.tsx";
import { Icon } from "../../ui/Icon.tsx";
import { PageLink } from "../../ui/PageLink.tsx";
import { ParameterEditorContext } from "../../ui/parameterEditor.ts";
import { Panels } from "../../views/Panels.tsx";
import { Thumbnail, usePrefetchGate } from "./ExperimentCard.tsx";
import type { DemoOutline } from "./outline.ts";
import { useDemoSession } from "./useDemoSession.ts";
import "./landing-demo.css";

interface LandingDemoProps {
  experiment: ExperimentSummary;
  outline: DemoOutline;
  /** Its code and data are fetched on a click, or when it is in view and another run has begun to train. */
  isDeferred: boolean;
  onEdit(): void;
}

const prefersReducedMotion = () => matchMedia("(prefers-reduced-motion: reduce)").matches;

/** Removes the tools and the highlighted example of an embedding, which only the experiment's own page explains. */
function simplifyPanel({ view, ...panel }: Panel): Panel {
  const simpleView = view.kind === "embedding" ? { ...view, isCompact: true, query: undefined } : view;
  return { ...panel, view: simpleView, half: false };
}

/** A real run, in a session of its own. It starts by itself, unless the visitor prefers reduced motion. */
export function LandingDemo({ experiment, outline, isDeferred, onEdit }: LandingDemoProps) {
  const { session, state, isOpening, hasTriedToOpen, errors, openRun, dismissErrors } = useDemoSession(
    experiment,
    outline.paceSeconds,
  );
  const sectionRef = useRef<HTMLElement>(null);
  const canPrefetch = usePrefetchGate();
  const shouldOpenInView = isDeferred && canPrefetch && !hasTriedToOpen;

  useEffect(() => {
    if (!isDeferred) openRun(tabState.demoLink ?? "", !prefersReducedMotion());
  }, []);

  useEffect(() => {
    if (!shouldOpenInView || prefersReducedMotion() || !sectionRef.current) return;
    const openIfVisible = (entries: IntersectionObserverEntry[]) => entries.at(-1)?.isIntersecting && openRun("", true);
    const observer = new IntersectionObserver(openIfVisible, { threshold: 0.4 });
    observer.observe(sectionRef.current);
    return () => observer.disconnect();
  }, [shouldOpenInView]);

  useEffect(() => {
    if (!state || isDeferred) return;
    tabState.demoLink = formatLink(experiment.id, state.overrides);
    writeTabState();
  }, [state?.overrides]);

  const params = state?.experiment.params ?? [];
  const { snapshot, isTraining, isRestarting, values = {}, overrides = {} } = state ?? {};
  const demoParam = params.find(({ name }) => name === outline.paramName);
  const isComplete = isScheduleComplete(snapshot);
  const isLoading = !snapshot && (isOpening || isRestarting || !(isDeferred || hasTriedToOpen));
  const buttonText = isTraining ? "Pause" : isComplete ? "Again" : "Train";

  async function setValues(changes: ParamValues) {
    await session.settings.setValues(changes);
    storeUserInputs(experiment, changes);
    onEdit();
  }

  function toggleTraining() {
    if (!state) return openRun("", true);
    if (isTraining) return session.training.pause();
    if (isComplete) session.training.resetRun();
    session.training.start();
  }

  // The accessible names of the second demo differ from the first's.
  const qualifyName = (name: string) => (isDeferred ? `${name}: ${outline.title}` : name);
  return (
    <ParameterEditorContext.Provider value={{ params, values, setValues }}>
      <section class="landing-demo" aria-label={outline.title} aria-busy={isLoading} ref={sectionRef}>
        <header>
          <h2>{outline.title}</h2>
          <PageLink hash={formatLink(experiment.id, overrides)}>How does it work? →</PageLink>
        </header>
        <div class={`demo-panels ${isDeferred && !snapshot ? "preview" : ""}`}>
          {outline.panels.map((labels, index) => {
            const panel = snapshot?.panels.find(({ id }) => id === labels.id);
            if (panel) return <Panels key={labels.id} panels={[{ ...simplifyPanel(panel), ...labels }]} />;
            const thumbnailId = isDeferred && index === outline.panels.length - 1 ? experiment.id : undefined;
            return <PanelPlaceholder key={labels.id} labels={labels} thumbnailId={thumbnailId} />;
          })}
        </div>
        <div class="demo-controls">
          <button
            type="button"
            class="train"
            aria-label={qualifyName(buttonText)}
            disabled={!state && isLoading}
            onClick={toggleTraining}
          >
            <Icon name={isTraining ? "pause" : isComplete ? "restart" : "play"} />
            {buttonText}
          </button>
          <p>
            {snapshot && (
              <output aria-label={qualifyName("Score")} aria-live="off">
                {snapshot.metrics.score?.toFixed(3)}
              </output>
            )}
            {snapshot && `${snapshot.scoreLabel}, at step ${snapshot.step} of ${snapshot.total}`}
            {!snapshot && (isLoading ? "Loading…" : "Press Train for a live run.")}
          </p>
          {demoParam && state && <Control param={demoParam} />}
        </div>
        <p class="supervision-note">{snapshot?.notice ?? snapshot?.given}</p>
        <ErrorList messages={errors} params={params} onDismiss={dismissErrors} />
      </section>
    </ParameterEditorContext.Provider>
  );
}

/** Stands for a panel until the first snapshot, with the thumbnail of the experiment `thumbnailId` if that is given. */
function PanelPlaceholder({ labels, thumbnailId }: { labels: Pick<Panel, "title" | "caption">; thumbnailId?: string }) {
  return (
    <figure class="panel">
      <figcaption>
        <h3>{labels.title}</h3>
        <p>{thumbnailId ? "A picture of an earlier run." : labels.caption}</p>
      </figcaption>
      {thumbnailId ? <Thumbnail id={thumbnailId} /> : <div class="empty-view" />}
    </figure>
  );
}
