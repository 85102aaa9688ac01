import type { ComponentChildren } from "preact";
import { useEffect, useReducer } from "preact/hooks";
import { BENCHMARK_LINK } from "../../common/link.ts";
import type { ExperimentSummary } from "../../state/catalogue.ts";
import { getStartLink } from "../../state/userInputs.ts";
import { getResumeLink } from "../../storage/tabState.ts";
import { BrandLink, PageLink } from "../../ui/PageLink.tsx";
import { ExperimentCard } from "./ExperimentCard.tsx";
import { LandingDemo } from "./LandingDemo.tsx";
import { type Chapter, LANDING_DEMOS, listChapters } from "./outline.ts";
import "./front-page.css";

/** The introduction, two live demos and a card for every experiment. `children` are shown under the header. */
export function FrontPage({ catalogue, children }: { catalogue: ExperimentSummary[]; children: ComponentChildren }) {
  // The links of the cards include the word and painting of the demo.
  const [, forceRender] = useReducer<number, void>((renderCount) => renderCount + 1, 0);

  useEffect(() => {
    document.title = "Coherence Playground";
  }, []);

  return (
    <div class="front-page">
      <header>
        <BrandLink />
        <p>Everything trains in your browser. Nothing leaves it.</p>
      </header>
      {children}
      <main>
        <h1>Learning to see, with no teacher</h1>
        <p class="lead">
          A playground for <b>self-supervised learning</b>. Show a network two views of the same thing, ask only that
          its two answers agree, and it discovers depth, motion and identity without a single label.
        </p>
        <div class="front-page-grid">
          {LANDING_DEMOS.map((outline, index) => {
            const experiment = catalogue.find(({ id }) => id === outline.experimentId);
            const props = { outline, isDeferred: index > 0, onEdit: forceRender };
            return experiment && <LandingDemo key={experiment.id} experiment={experiment} {...props} />;
          })}
          {listChapters(catalogue).map((chapter) => (
            <ChapterSection key={chapter.title} chapter={chapter} />
          ))}
        </div>
      </main>
      <footer>
        Each card shows a real run of its experiment, at the end of training. How fast does this machine train?{" "}
        <PageLink hash={BENCHMARK_LINK}>Run the benchmark</PageLink>.
      </footer>
    </div>
  );
}

function ChapterSection({ chapter: { title, description, isPath, experiments } }: { chapter: Chapter }) {
  const List = isPath ? "ol" : "ul";
  return (
    <section class={isPath ? "chapter path" : "chapter"} aria-label={title}>
      <h2>{title}</h2>
      <p>{description}</p>
      <List class="cards">
        {experiments.map((experiment) => (
          <ExperimentCard
            key={experiment.id}
            experiment={experiment}
            hash={isPath ? getStartLink(experiment) : getResumeLink(experiment.id)}
          />
        ))}
      </List>
    </section>
  );
}
