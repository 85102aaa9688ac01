// The structure of the course. Experiment ids that are not in the catalogue are ignored.

import type { Panel } from "../../client/index.ts";
import type { ExperimentSummary } from "../../state/catalogue.ts";

/** A live experiment on the front page. */
export interface DemoOutline {
  experimentId: string;
  title: string;
  /** The panels to show, with titles for a newcomer. The last is the result, and is the largest. */
  panels: Pick<Panel, "id" | "title" | "caption">[];
  /** The duration of its schedule, on a machine that is fast enough. */
  paceSeconds: number;
  /** The parameter that the visitor can edit. */
  paramName?: string;
}

/** The first is in the first download. The second is fetched later. */
export const LANDING_DEMOS: [DemoOutline, DemoOutline] = [
  {
    experimentId: "painting",
    title: "Depth from random dots",
    panels: [
      { id: "painting", title: "1. You hide a shape", caption: "Draw here. It stays secret." },
      { id: "stereogram", title: "2. It sees only dots", caption: "Shifted between two eyes." },
      { id: "map", title: "3. It finds the depth", caption: "It was asked only to agree with its neighbours." },
    ],
    paceSeconds: 7,
    paramName: "word",
  },
  {
    experimentId: "images",
    title: "Ten digits from no labels",
    panels: [
      { id: "pairs", title: "1. It sees two views", caption: "Each digit, distorted twice." },
      { id: "objective", title: "2. It learns to agree", caption: "That is its only objective." },
      { id: "embedding", title: "3. The digits cluster", caption: "Nothing told it which images are alike." },
    ],
    paceSeconds: 12,
  },
];

/** The two sequences for a newcomer. `steps` says what each experiment adds to the one before. */
const PATHS: { title: string; description: string; steps: Record<string, string> }[] = [
  {
    title: "Path 1: the two papers",
    description: "Where it began: Suzanna Becker in 1992, and Thomas Dean in 2006.",
    steps: {
      painting: "See it work: a network reads a word that is hidden in random dots.",
      stereogram: "See why: neighbours that share no pixels can agree on nothing but depth.",
      photos: "Leave the dots behind, and find the depth in real photographs, or in your own.",
      temporal: "Swap neighbouring places for neighbouring moments.",
      pictionary: "Stack the idea in layers, and recognise moving drawings.",
    },
  },
  {
    title: "Path 2: modern methods",
    description: "What it became: SimCLR, VICReg, Barlow Twins, BYOL, DINO, JEPA and CLIP.",
    steps: {
      images: "See it work: two distorted views of each image sort the digits, or your own pictures.",
      descendants: "Meet the catch, collapse, on networks small enough to show every output.",
      objectives: "Race today's methods, switch off their defences, and write a loss of your own.",
      senses: "Pair two different kinds of data, as CLIP pairs pictures and captions.",
      video: "Let time supply the two views, and learn the objects in front of your camera.",
    },
  },
];

/** For the experiments that are on no path, by their `chapter`. */
const FURTHER_CHAPTERS: Record<string, { title: string; description: string } | undefined> = {
  Space: {
    title: "More on space",
    description: "The rest of Becker's thesis: neighbouring patches of an image lie at nearly the same depth.",
  },
  Time: {
    title: "More on time",
    description: "The rest of Dean's paper: what is in view changes more slowly than its pixels do.",
  },
};

/** A group of experiments, on the front page and in the menu. */
export interface Chapter {
  title: string;
  description?: string;
  /** Its experiments are meant to be opened in order, at their default settings. */
  isPath: boolean;
  /** On a path, each `summary` is the description of that step. */
  experiments: ExperimentSummary[];
}

/** Returns the paths, and then the other experiments by chapter. Each experiment occurs once. */
export function listChapters(catalogue: ExperimentSummary[]): Chapter[] {
  const paths = PATHS.map(({ steps, ...heading }) => ({
    ...heading,
    isPath: true,
    experiments: Object.entries(steps).flatMap(([id, summary]) =>
      catalogue.filter((experiment) => experiment.id === id).map((experiment) => ({ ...experiment, summary })),
    ),
  }));
  const others = catalogue.filter(({ id }) => !PATHS.some(({ steps }) => id in steps));
  const furtherChapters = [...new Set(others.map(({ chapter }) => chapter))].map((chapter) => ({
    title: chapter,
    ...FURTHER_CHAPTERS[chapter],
    isPath: false,
    experiments: others.filter((experiment) => experiment.chapter === chapter),
  }));
  return [...paths, ...furtherChapters];
}
