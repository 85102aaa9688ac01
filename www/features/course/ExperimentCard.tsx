import { useEffect, useState } from "preact/hooks";
import { isPrefetchGateOpen, prefetchGate } from "../../common/prefetchGate.ts";
import type { ExperimentSummary } from "../../state/catalogue.ts";
import logoUrl from "../../ui/logo.svg";
import { PageLink } from "../../ui/PageLink.tsx";
import "./experiment-card.css";

/** URLs by path. `npm run thumbnails` writes the files. */
const THUMBNAIL_URLS = import.meta.glob<string>("./thumbnails/*.webp", { eager: true, import: "default" });

/** Returns true once non-essential downloads may start. */
export function usePrefetchGate(): boolean {
  const [isOpen, setIsOpen] = useState(isPrefetchGateOpen());
  useEffect(() => void prefetchGate.then(() => setIsOpen(true)), []);
  return isOpen;
}

/** The recorded picture of a trained run of the experiment `id`, or the logo if it has none. */
export function Thumbnail({ id }: { id: string }) {
  const [lightUrl, darkUrl] = ["light", "dark"].map((scheme) => THUMBNAIL_URLS[`./thumbnails/${id}-${scheme}.webp`]);
  const canLoadImages = usePrefetchGate();
  return (
    <picture class={lightUrl ? "thumbnail" : "thumbnail placeholder"}>
      {canLoadImages && darkUrl && <source srcset={darkUrl} media="(prefers-color-scheme: dark)" />}
      {canLoadImages && <img src={lightUrl ?? logoUrl} alt="" loading="lazy" />}
    </picture>
  );
}

/** A list item that links to an experiment. */
export function ExperimentCard({ experiment, hash }: { experiment: ExperimentSummary; hash: string }) {
  return (
    <li>
      <PageLink hash={hash} class="card">
        <Thumbnail id={experiment.id} />
        <h3>{experiment.title}</h3>
        <p>{experiment.summary}</p>
      </PageLink>
    </li>
  );
}
