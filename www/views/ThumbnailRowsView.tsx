import { useState } from "preact/hooks";
import type { ThumbnailRows } from "../client/index.ts";
import { clamp } from "../common/math.ts";
import { useParameterEditor } from "../ui/parameterEditor.ts";
import { getClusterColour } from "./canvasColours.ts";
import { useImageSelection } from "./imageSelection.ts";
import { THUMBNAIL_GAP, ThumbnailGrid } from "./ThumbnailGrid.tsx";
import { countThumbnails } from "./thumbnailAtlas.ts";
import { useElementSize } from "./useElementSize.ts";

/** In CSS pixels. */
const MIN_THUMBNAIL_SIZE = 20;
const MAX_THUMBNAIL_SIZE = 44;
const GALLERY_THUMBNAIL_SIZE = 26;
const MAX_TITLE_LENGTH = 40;
const DIRECTIONS_BY_KEY: Record<string, "nextElementSibling" | "previousElementSibling" | undefined> = {
  ArrowRight: "nextElementSibling",
  ArrowLeft: "previousElementSibling",
};

type Row = ThumbnailRows["rows"][number];

/** Fits `count` thumbnails to `width` CSS pixels, in as few lines of equal length as possible. */
function computeWrappedLayout(count: number, width: number) {
  const maxColumnCount = Math.max(1, Math.floor((width + THUMBNAIL_GAP) / (MIN_THUMBNAIL_SIZE + THUMBNAIL_GAP)));
  const columnCount = Math.ceil(count / Math.ceil(count / maxColumnCount)) || 1;
  const size = Math.floor((width + THUMBNAIL_GAP) / columnCount) - THUMBNAIL_GAP;
  return { columnCount, size: clamp(size, MIN_THUMBNAIL_SIZE, MAX_THUMBNAIL_SIZE) };
}

/** Titled rows of thumbnails. With editable titles it is a gallery, in which each row is one line that scrolls. */
export function ThumbnailRowsView({ thumbnailRows }: { thumbnailRows: ThumbnailRows }) {
  const { rows, titleParam, titles } = thumbnailRows;
  const { ref, width } = useElementSize();
  const { setValue } = useParameterEditor();
  /** The titles while one is being edited, since those of the view lag behind the keystrokes. */
  const [draftTitles, setDraftTitles] = useState<string[]>();
  const shownTitles = draftTitles ?? titles;

  function renameCluster(cluster: number, title: string) {
    const newTitles = shownTitles.with(cluster, title);
    setDraftTitles(newTitles);
    // A title is tied to its row's first image, and so follows that image when the clusters change.
    const entries = rows.map(({ imageNumbers: [imageNumber] }, index) =>
      newTitles[index] && imageNumber ? [newTitles[index], imageNumber] : newTitles[index],
    );
    if (titleParam) setValue(titleParam, newTitles.some(Boolean) ? JSON.stringify(entries) : "");
  }

  function handleFocusOut({ relatedTarget }: FocusEvent) {
    if (!ref.current?.contains(relatedTarget as Node)) setDraftTitles(undefined);
  }

  return (
    <div ref={ref} class={`thumbnail-rows ${titleParam ? "editable" : ""}`} onFocusOut={handleFocusOut}>
      {(width > 0 ? rows : []).map((row, index) => {
        const { title, note, cluster, thumbnails } = row;
        const count = countThumbnails(thumbnails);
        const layout = titleParam
          ? { columnCount: count || 1, size: GALLERY_THUMBNAIL_SIZE }
          : computeWrappedLayout(count, width);
        return (
          <div key={index}>
            {(title || note) && (
              <p>
                {cluster !== undefined && (
                  <i class="cluster-swatch" style={{ background: getClusterColour(cluster) }} />
                )}
                {titleParam && cluster !== undefined ? (
                  <input
                    type="text"
                    aria-label={`Name of cluster ${cluster}`}
                    autocomplete="off"
                    maxLength={MAX_TITLE_LENGTH}
                    placeholder={titles[cluster] ? undefined : title}
                    value={shownTitles[cluster]}
                    onInput={({ currentTarget }) => renameCluster(cluster, currentTarget.value)}
                  />
                ) : (
                  <span title={title}>{title}</span>
                )}
                {note && <small title={note}>{note}</small>}
              </p>
            )}
            <RowThumbnails row={row} view={thumbnailRows} {...layout} />
          </div>
        );
      })}
    </div>
  );
}

interface RowThumbnailsProps {
  row: Row;
  view: ThumbnailRows;
  size: number;
  columnCount: number;
}

/** The thumbnails of `row`. If they can be selected, Tab reaches the first, and the arrow keys reach the others. */
function RowThumbnails({ row, view, size, columnCount }: RowThumbnailsProps) {
  const { title, cluster, thumbnails, imageNumbers, names } = row;
  const selectImage = useImageSelection(view);

  function handleKeyDown(event: KeyboardEvent) {
    const direction = DIRECTIONS_BY_KEY[event.key];
    if (!direction) return;
    event.preventDefault();
    event.stopPropagation();
    ((event.currentTarget as HTMLElement)[direction] as HTMLElement | null)?.focus();
  }

  return (
    <div class="thumbnail-scroller">
      <ThumbnailGrid
        {...{ thumbnails, size, columnCount }}
        label={`${title || "Row"}: ${countThumbnails(thumbnails)} images`}
        getInkColour={() => getClusterColour(cluster)}
      >
        {imageNumbers.map((imageNumber, index) => (
          <button
            key={index}
            type="button"
            tabIndex={index === 0 ? 0 : -1}
            title={names[index] || `Image ${imageNumber}`}
            aria-pressed={imageNumber === view.selectedNumber}
            onClick={() => selectImage(imageNumber)}
            onKeyDown={handleKeyDown}
          />
        ))}
      </ThumbnailGrid>
    </div>
  );
}
