interface ZoomButtonsProps {
  zoom: number;
  zoomRange: [min: number, max: number];
  onZoomIn(): void;
  onZoomOut(): void;
  /** Returns the element that the third button shows on the full screen. */
  getFullScreenElement(): Element | null | undefined;
}

export function ZoomButtons({ zoom, zoomRange: [min, max], onZoomIn, onZoomOut, ...props }: ZoomButtonsProps) {
  const toggleFullScreen = () =>
    document.fullscreenElement ? document.exitFullscreen() : props.getFullScreenElement()?.requestFullscreen();
  return (
    <div class="actions">
      <button type="button" aria-label="Zoom in" title="Zoom in" aria-disabled={zoom === max} onClick={onZoomIn}>
        +
      </button>
      <button type="button" aria-label="Zoom out" title="Zoom out" aria-disabled={zoom === min} onClick={onZoomOut}>
        −
      </button>
      {document.fullscreenEnabled && (
        <button type="button" aria-label="Full screen" title="Full screen" onClick={toggleFullScreen}>
          ⤢
        </button>
      )}
    </div>
  );
}
