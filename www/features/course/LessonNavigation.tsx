import { FRONT_PAGE_LINK } from "../../common/link.ts";
import type { ExperimentSummary } from "../../state/catalogue.ts";
import { getStartLink } from "../../state/userInputs.ts";
import { getResumeLink } from "../../storage/tabState.ts";
import { PageLink } from "../../ui/PageLink.tsx";
import { listChapters } from "./outline.ts";
import "./lesson-navigation.css";

/** Links to the experiments before and after `experiment` in the course, and to the front page. */
export function LessonNavigation({
  catalogue,
  experiment,
}: {
  catalogue: ExperimentSummary[];
  experiment: ExperimentSummary;
}) {
  const chapters = listChapters(catalogue);
  const entries = chapters.flatMap((chapter) => chapter.experiments.map((entry) => ({ chapter, experiment: entry })));
  const index = entries.findIndex((entry) => entry.experiment.id === experiment.id);
  const next = entries[index + 1] as (typeof entries)[number] | undefined;
  const nextLabel = next?.chapter.isPath
    ? `${next.chapter.title}, ${next.chapter.experiments.indexOf(next.experiment) + 1} of ${next.chapter.experiments.length}`
    : next?.chapter.title;
  return (
    <nav class="lesson-navigation" aria-label="Course">
      <ExperimentLink label="← Previous" target={entries[index - 1]?.experiment} />
      <ExperimentLink />
      <ExperimentLink
        label={`${nextLabel} →`}
        target={next?.experiment}
        getLink={next?.chapter.isPath ? getStartLink : undefined}
      />
    </nav>
  );
}

interface ExperimentLinkProps {
  label?: string;
  target?: ExperimentSummary;
  /** By default, the link restores the experiment as it was left. */
  getLink?(target: ExperimentSummary): string;
}

/** Without a `target`, it links to the front page. The style sheet hides all such links but the first. */
function ExperimentLink({ label, target, getLink = ({ id }) => getResumeLink(id) }: ExperimentLinkProps) {
  return (
    <PageLink hash={target ? getLink(target) : FRONT_PAGE_LINK} class={target ? "" : "front-page-link"}>
      <span>{target ? label : "Front page"}</span> <b>{target?.title ?? "All the experiments"}</b>
    </PageLink>
  );
}
