import { useEffect, useRef, useState } from "preact/hooks";
import type { Param } from "../../client/index.ts";
import { splitLink } from "../../common/link.ts";
import { getFileNames } from "../../state/loadedFiles.ts";
import { affectsTraining, findChangedParams, type ParamValues, pickValues } from "../../state/parameters.ts";
import type { RunConfig } from "../../state/runConfig.ts";
import type { Session } from "../../state/session.ts";
import { type DisplayState, getCurrentSnapshot, isScheduleComplete } from "../../state/sessionState.ts";
import { createEnterKeyHandler } from "../../ui/keyboard.ts";
import "./exercise-prompt.css";

/** One exercise of a lesson. Its HTML comes from the lesson's own source, so it is trusted. */
export interface Exercise {
  /** The link to its settings. */
  hash: string;
  title: string;
  questionHtml: string;
  explanationHtml: string;
}

interface ExercisePromptProps {
  exercise: Exercise;
  session: Session;
  state: DisplayState;
  onClose(): void;
}

/** Returns false once the experiment, or a training parameter other than the seed, differs from the exercise's. */
function isExerciseCurrent(exerciseConfig: RunConfig, { experiment, values }: RunConfig): boolean {
  if (experiment !== exerciseConfig.experiment) return false;
  const changedParams = findChangedParams(experiment, exerciseConfig.values, values);
  return !changedParams.some((param) => affectsTraining(param) && param.name !== "seed");
}

/** Returns the test parameters that the exercise's link sets, and that now have other `values`. */
function findChangedTestParams({ hash }: Exercise, exerciseConfig: RunConfig, values: ParamValues): Param[] {
  const { requestedValues } = splitLink(hash);
  return findChangedParams(exerciseConfig.experiment, exerciseConfig.values, values).filter(
    (param) => !affectsTraining(param) && param.name in requestedValues,
  );
}

/**
 * Asks for a prediction, trains, then shows the explanation. Mount it once the exercise's settings have been applied.
 */
export function ExercisePrompt({ exercise, session, state, onClose }: ExercisePromptProps) {
  const [exerciseConfig] = useState<RunConfig>(state);
  const [prediction, setPrediction] = useState("");
  const [isSubmitted, setIsSubmitted] = useState(false);
  const sectionRef = useRef<HTMLElement>(null);
  const focusSection = () => sectionRef.current?.focus({ preventScroll: true });
  const fileNames = getFileNames(state.files);
  const isValid = isExerciseCurrent(exerciseConfig, state);
  const changedParams = findChangedTestParams(exercise, exerciseConfig, state.values);

  useEffect(() => {
    if (!isValid) onClose();
  }, [isValid]);
  useEffect(() => {
    if (state.isTraining) setIsSubmitted(true);
  }, [state.isTraining]);
  useEffect(focusSection, []);

  function getPhase() {
    if (fileNames.length > 0) return "blockedByFiles";
    if (changedParams.length > 0) return "blockedBySettings";
    if (!isSubmitted) return "question";
    return isScheduleComplete(getCurrentSnapshot(state)) ? "explanation" : "training";
  }

  function submitPrediction() {
    focusSection();
    setIsSubmitted(true);
    session.training.completeSchedule();
  }

  function removeFiles() {
    session.training.pause();
    setIsSubmitted(false);
    session.files.unloadFiles(state.experiment.slots);
    focusSection();
  }

  function restoreSettings() {
    session.settings.setValues(pickValues(exerciseConfig.values, changedParams));
    focusSection();
  }

  function returnToLesson() {
    onClose();
    document.querySelector<HTMLElement>(`.lesson a[href="${CSS.escape(exercise.hash)}"]`)?.focus();
  }

  const phase = getPhase();
  // exercise-prompt.css hides the views that would give the answer away. Those of a trained run are in every column.
  const concealedViews = getCurrentSnapshot(state)?.step === 0 ? "results" : "all";
  return (
    <section
      class="exercise-prompt"
      aria-label="Exercise"
      tabIndex={-1}
      ref={sectionRef}
      data-conceals={!isSubmitted && phase !== "blockedByFiles" ? concealedViews : undefined}
    >
      <div>
        <p>
          <b>{exercise.title}.</b> <span dangerouslySetInnerHTML={{ __html: exercise.questionHtml }} />
          {isSubmitted && prediction && <span class="remark"> You said: “{prediction}”</span>}
        </p>
        {phase === "question" && (
          <div class="prediction">
            <input
              aria-label="Your prediction"
              placeholder="Your prediction, before you look"
              maxLength={80}
              value={prediction}
              onKeyDown={createEnterKeyHandler(submitPrediction)}
              onInput={(event) => setPrediction(event.currentTarget.value)}
            />
            <button type="button" onClick={submitPrediction}>
              Find out
            </button>
          </div>
        )}
        <div role="status">
          {phase === "blockedByFiles" && (
            <p class="remark">
              This question is about the built-in data.{" "}
              <button type="button" onClick={removeFiles}>
                Remove {fileNames.join(" and ")}
              </button>
            </p>
          )}
          {phase === "blockedBySettings" && (
            <p class="remark">
              {`This question is about another value of ${changedParams.map(({ label }) => `“${label}”`).join(" and ")}. `}
              <button type="button" onClick={restoreSettings}>
                Set it back
              </button>
            </p>
          )}
          {phase === "training" && <p class="remark">Watch the run. The explanation appears here when it ends.</p>}
          {phase === "explanation" && (
            <p class="explanation" dangerouslySetInnerHTML={{ __html: exercise.explanationHtml }} />
          )}
        </div>
      </div>
      <div class="exercise-actions">
        <button type="button" onClick={returnToLesson}>
          Back to the lesson
        </button>
        <button type="button" onClick={onClose}>
          Close
        </button>
      </div>
    </section>
  );
}
