import { useEffect, useState } from "preact/hooks";
import { formatError } from "../common/errors.ts";
import { isBenchmarkLink, isFrontPageLink } from "../common/link.ts";
import { pageOptions } from "../common/pageOptions.ts";
import { type Exercise, ExercisePrompt } from "../features/course/ExercisePrompt.tsx";
import { Lesson } from "../features/course/Lesson.tsx";
import { LessonNavigation } from "../features/course/LessonNavigation.tsx";
import { getHistoryRunKey } from "../features/sharing/history.ts";
import { useUrlSync } from "../features/sharing/useUrlSync.ts";
import type { ExperimentSummary } from "../state/catalogue.ts";
import { resolveLink } from "../state/resolveLink.ts";
import { Session } from "../state/session.ts";
import { type DisplayState, getCurrentSnapshot } from "../state/sessionState.ts";
import { ErrorList } from "../ui/ErrorList.tsx";
import { createLazyView } from "../views/lazyView.tsx";
import { Playground } from "./Playground.tsx";
import { Toolbar } from "./Toolbar.tsx";
import { UndoNotice } from "./UndoNotice.tsx";

// A link to an experiment fetches neither page.
const FrontPage = createLazyView(async () => (await import("../features/course/FrontPage.tsx")).FrontPage);
const BenchmarkPage = createLazyView(
  async () => (await import("../features/benchmark/BenchmarkPage.tsx")).BenchmarkPage,
);

function getRoute(hash: string) {
  if (isFrontPageLink(hash)) return "frontPage";
  return isBenchmarkLink(hash) ? "benchmark" : "experiment";
}

/** Routes to the page that the URL names, and keeps the URL and the session synchronised in both directions. */
export function App({ catalogue }: { catalogue: ExperimentSummary[] }) {
  const [state, setState] = useState<DisplayState>();
  const [session] = useState(() => new Session(setState, { isPersistent: true }));
  const [route, setRoute] = useState(getRoute(location.hash));
  const [exercise, setExercise] = useState<Exercise>();
  /** Why the experiment in the URL could not be opened. */
  const [navigationErrors, setNavigationErrors] = useState<string[]>([]);

  async function openCurrentUrl() {
    const { hash } = location;
    const runKey = getHistoryRunKey();
    setExercise(undefined);
    setNavigationErrors([]);
    if (getRoute(hash) === "experiment") {
      // The experiment's wasm module may have to be fetched first.
      document.body.classList.add("loading");
      const link = await resolveLink(hash, catalogue).catch((error) => setNavigationErrors([formatError(error)]));
      document.body.classList.remove("loading");
      if (!link) return;
      if (location.hash === hash) await session.settings.openLink(link, runKey);
    }
    setRoute(getRoute(location.hash));
  }

  useEffect(() => {
    openCurrentUrl();
    addEventListener("hashchange", openCurrentUrl);
    return () => removeEventListener("hashchange", openCurrentUrl);
  }, []);

  useEffect(() => {
    if (!state) return;
    // The run is paused, not closed, so that the Back button returns to it.
    if (route !== "experiment") return session.training.pause();
    document.title = `${state.experiment.title} · Coherence Playground`;
  }, [state?.overrides, route]);

  useUrlSync(route === "experiment" ? state : undefined);

  async function startExercise(newExercise: Exercise) {
    setExercise(undefined);
    scrollTo({ top: 0 });
    await session.settings.startExercise(newExercise.hash);
    setExercise(newExercise);
  }

  const navigationAlert = <ErrorList messages={navigationErrors} onDismiss={() => setNavigationErrors([])} />;
  if (route === "frontPage") return <FrontPage catalogue={catalogue}>{navigationAlert}</FrontPage>;
  if (route === "benchmark") return <BenchmarkPage>{navigationAlert}</BenchmarkPage>;
  if (!state) return null;
  return (
    <>
      <Toolbar catalogue={catalogue} session={session} state={state} />
      <main>
        {navigationAlert}
        <ErrorList messages={state.errors} params={state.experiment.params} onDismiss={() => session.dismissErrors()} />
        <UndoNotice session={session} state={state} />
        <Playground key={state.experiment.id} session={session} state={state}>
          {exercise && (
            <ExercisePrompt
              key={exercise.hash}
              exercise={exercise}
              session={session}
              state={state}
              onClose={() => setExercise(undefined)}
            />
          )}
        </Playground>
        {!pageOptions.hideLesson && (
          <Lesson
            experimentId={state.experiment.id}
            snapshot={getCurrentSnapshot(state)}
            onStartExercise={startExercise}
          />
        )}
        {!pageOptions.embed && <LessonNavigation catalogue={catalogue} experiment={state.experiment} />}
      </main>
    </>
  );
}
