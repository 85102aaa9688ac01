import type { Animation, Series, View } from "../client/index.ts";
import { useAnimationClock } from "./animationClock.ts";
import { ImageView } from "./ImageView.tsx";
import { createLazyView } from "./lazyView.tsx";
import { NetworkDiagram } from "./NetworkDiagram.tsx";
import { PlotView } from "./PlotView.tsx";
import { RasterImage } from "./RasterImage.tsx";

// Views that the first experiments do not show are left out of the first download, with their style sheets.
const ColumnSelectorView = createLazyView(async () => (await import("./ColumnSelectorView.tsx")).ColumnSelectorView);
const EmbeddingView = createLazyView(async () => (await import("./EmbeddingView.tsx")).EmbeddingView);
const FormulaView = createLazyView(async () => (await import("./FormulaView.tsx")).FormulaView);
const FilmPlayer = createLazyView(async () => (await import("./FilmPlayer.tsx")).FilmPlayer);
const GalleryView = createLazyView(async () => (await import("./GalleryView.tsx")).GalleryView);
const GraphView = createLazyView(async () => (await import("./GraphView.tsx")).GraphView);
const HeatMap = createLazyView(async () => (await import("./HeatMap.tsx")).HeatMap);
const LaneView = createLazyView(async () => (await import("./LaneView.tsx")).LaneView);
const MatrixView = createLazyView(async () => (await import("./MatrixView.tsx")).MatrixView);
const PointsView = createLazyView(async () => (await import("./PointsView.tsx")).PointsView);
const ProjectionView = createLazyView(async () => (await import("./ProjectionView.tsx")).ProjectionView);
const PyramidView = createLazyView(async () => (await import("./PyramidView.tsx")).PyramidView);
const RecogniserView = createLazyView(async () => (await import("./RecogniserView.tsx")).RecogniserView);
const RibbonsView = createLazyView(async () => (await import("./RibbonsView.tsx")).RibbonsView);
const TableView = createLazyView(async () => (await import("./TableView.tsx")).TableView);
const ThumbnailRowsView = createLazyView(async () => (await import("./ThumbnailRowsView.tsx")).ThumbnailRowsView);
const TimelineView = createLazyView(async () => (await import("./TimelineView.tsx")).TimelineView);

/** A matrix with more rows is drawn as a heat map. */
const MAX_TABLE_ROW_COUNT = 8;

interface PanelContentProps {
  view: View;
  title: string;
  previousCurves?: Series[];
}

/** Renders `view` with the component for its kind. */
export function PanelContent({ view, title, previousCurves }: PanelContentProps) {
  switch (view.kind) {
    case "plot":
    case "history": {
      // A curve has one point before training, and is then invisible.
      const hasCurves = view.kind === "history" || view.series.some(({ stroke }) => stroke === "line");
      const placeholderText = hasCurves ? "Press Train" : undefined;
      return <PlotView plot={view} placeholderText={placeholderText} previousCurves={previousCurves} />;
    }
    case "image":
      return <ImageView image={view} />;
    case "matrix":
      return view.cells.length > MAX_TABLE_ROW_COUNT ? (
        <HeatMap matrix={view} title={title} />
      ) : (
        <MatrixView matrix={view} title={title} />
      );
    case "network":
      return <NetworkDiagram network={view} />;
    case "table":
      return <TableView table={view} title={title} />;
    case "formula":
      return <FormulaView formula={view} />;
    case "picker":
      return <ColumnSelectorView selector={view} title={title} />;
    case "board":
      return <RasterImage raster={view} />;
    case "gallery":
      return <GalleryView gallery={view} />;
    case "pyramid":
      return <PyramidView pyramid={view} />;
    case "graph":
      return <GraphView graph={view} />;
    case "ribbons":
      return <RibbonsView ribbons={view} title={title} />;
    case "points":
      return <PointsView points={view} />;
    case "embedding":
      return <EmbeddingView embedding={view} />;
    case "thumbnailRows":
      return <ThumbnailRowsView thumbnailRows={view} />;
    case "lane":
      return <LaneView lane={view} />;
    case "projection":
      return <ProjectionView projection={view} />;
    case "player":
      return <FilmPlayer film={view} />;
    case "timeline":
      return <TimelineView timeline={view} />;
    case "recogniser":
      return <RecogniserView recogniser={view} />;
    case "film":
      return <AnimationView animation={view} title={title} />;
  }
}

function AnimationView({ animation: { frames }, title }: { animation: Animation; title: string }) {
  const { frameIndex } = useAnimationClock(frames.length);
  return <PanelContent view={frames[frameIndex % frames.length]} title={title} />;
}
