import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Snapshot } from "../../client/index.ts";
import { formatError } from "../../common/errors.ts";
import { formatSignificant } from "../../common/format.ts";
import { ErrorList } from "../../ui/ErrorList.tsx";
import { hasModifierKey, navigateToHash } from "../../ui/PageLink.tsx";
import type { Exercise } from "./ExercisePrompt.tsx";
import { PanelPreview } from "./PanelPreview.tsx";
import "temml/dist/Temml-Local.css";
import "./lesson.css";

/** Functions that fetch each lesson's HTML, by path. scripts/vite/renderLesson.ts generates it from the Markdown. */
const LESSON_LOADERS = import.meta.glob<string>("../../lessons/*.md", { import: "default" });

interface LessonProps {
  experimentId: string;
  /** Supplies the live values in formulas, and the panels that their terms are linked to. */
  snapshot?: Snapshot;
  onStartExercise(exercise: Exercise): void;
}

/** Loads and shows the lesson of one experiment. */
export function Lesson({ experimentId, snapshot, onStartExercise }: LessonProps) {
  const articleRef = useRef<HTMLElement>(null);
  const [html, setHtml] = useState("");
  const [errors, setErrors] = useState<string[]>([]);
  const [activeTerm, setActiveTerm] = useState<Element | null>(null);

  useEffect(() => {
    let isCurrent = true;
    LESSON_LOADERS[`../../lessons/${experimentId}.md`]?.().then(
      (loadedHtml) => isCurrent && setHtml(loadedHtml),
      (error) => isCurrent && setErrors([`The lesson could not be loaded. ${formatError(error)}`]),
    );
    return () => {
      isCurrent = false;
      setHtml("");
      setErrors([]);
      setActiveTerm(null);
    };
  }, [experimentId]);

  useLayoutEffect(() => {
    if (articleRef.current) writeLiveValues(articleRef.current, snapshot);
  }, [html, snapshot]);

  function handleClick(event: MouseEvent) {
    const hash = (event.target as Element).closest('a[href^="#/"]')?.getAttribute("href");
    if (!hash || hasModifierKey(event)) return;
    event.preventDefault();
    const exercise = findExercise(event.target as Element);
    if (exercise) onStartExercise(exercise);
    else navigateToHash(hash);
  }

  const activateTerm = ({ target }: Event) => setActiveTerm((target as Element).closest("[data-tie]"));
  const linkedPanel = snapshot?.panels.find((panel) => panel.id === activeTerm?.getAttribute("data-tie"));
  return (
    <div id="lesson">
      <ErrorList messages={errors} />
      <article
        class="lesson"
        aria-label="Lesson"
        ref={articleRef}
        onClick={handleClick}
        onPointerOver={activateTerm}
        onPointerLeave={(event) => event.pointerType === "mouse" && setActiveTerm(null)}
        onFocusIn={activateTerm}
        onFocusOut={() => setActiveTerm(null)}
        onKeyDown={(event) => event.key === "Escape" && setActiveTerm(null)}
        dangerouslySetInnerHTML={{ __html: html }}
      />
      {activeTerm && linkedPanel && <PanelPreview panel={linkedPanel} termElement={activeTerm} />}
    </div>
  );
}

/** Fills each `data-live` element of `article` with the metric or formula term that it names. */
function writeLiveValues(article: HTMLElement, snapshot?: Snapshot) {
  const valuesByName = { ...snapshot?.metrics, ...snapshot?.terms };
  for (const element of article.querySelectorAll<HTMLElement>("[data-live]")) {
    const value = valuesByName[element.dataset.live ?? ""];
    const text = value === undefined ? "–" : formatSignificant(value);
    if (element.textContent !== text) element.textContent = text;
  }
}

/** Returns the exercise whose link contains `element`, if any. */
function findExercise(element: Element): Exercise | undefined {
  const link = element.closest("li > a:first-child");
  const [question, explanation] = link?.parentElement?.querySelectorAll("p") ?? [];
  if (!link || !explanation) return undefined;
  return {
    hash: link.getAttribute("href") ?? "",
    title: link.textContent,
    questionHtml: question.innerHTML,
    explanationHtml: explanation.innerHTML,
  };
}
