import { useEffect, useState } from "preact/hooks";
import { isInIframe } from "../../common/browsingContext.ts";
import { pageOptions } from "../../common/pageOptions.ts";
import { getFileNames } from "../../state/loadedFiles.ts";
import type { DisplayState } from "../../state/sessionState.ts";
import { waitForOfflineCache } from "../../storage/offlineCache.ts";
import { CopyableText } from "../../ui/CopyableText.tsx";
import { Icon } from "../../ui/Icon.tsx";
import { usePopover } from "../../ui/usePopover.ts";
import { createLazyView } from "../../views/lazyView.tsx";
import { setProjectorMode } from "./layout.ts";
import { formatResultLine } from "./resultLine.ts";
import { buildSharedUrl } from "./sharedUrl.ts";
import "./share-menu.css";

const EmbedForm = createLazyView(async () => (await import("./EmbedForm.tsx")).EmbedForm);

/** A button that copies the link to the current settings, and opens a popover with other ways to share them. */
export function ShareMenu({ state }: { state: DisplayState }) {
  const { isOpen, containerRef, buttonRef, toggleOpen } = usePopover();
  return (
    <div class="share" ref={containerRef}>
      <button
        type="button"
        ref={buttonRef}
        title="Copy a link to these settings"
        aria-expanded={isOpen}
        onClick={toggleOpen}
      >
        <Icon name="link" />
        Share
      </button>
      {isOpen && <SharePopover state={state} />}
    </div>
  );
}

function SharePopover({ state }: { state: DisplayState }) {
  const [isEmbedFormOpen, setIsEmbedFormOpen] = useState(false);
  const [isCached, setIsCached] = useState(false);
  useEffect(() => void waitForOfflineCache().then(setIsCached), []);
  const url = buildSharedUrl(state, { ...pageOptions, projector: false });
  const fileNames = getFileNames(state.files);
  const resultLine = formatResultLine(state);
  return (
    <section class="share-popover" aria-label="Sharing">
      <CopyableText label="Link" text={url} shouldCopyOnMount />
      {fileNames.length > 0 && <p class="warning">A link holds no files, so send {fileNames.join(" and ")} with it.</p>}
      {resultLine && <CopyableText label="Result" text={resultLine} rowCount={4} />}
      {!pageOptions.embed && (
        <details onToggle={(event) => setIsEmbedFormOpen(event.currentTarget.open)}>
          <summary>Embed in a course page</summary>
          {isEmbedFormOpen && <EmbedForm key={state.experiment.id} state={state} />}
        </details>
      )}
      <div class="popover-footer">
        <label>
          <input
            type="checkbox"
            defaultChecked={pageOptions.projector}
            onChange={(event) => setProjectorMode(event.currentTarget.checked)}
          />
          Projector mode
        </label>
        {isInIframe ? (
          <a href={url} target="_blank" rel="noopener">
            Open in a new tab
          </a>
        ) : (
          <span class="remark">{isCached ? "Ready to work offline" : "Not stored for use offline"}</span>
        )}
      </div>
    </section>
  );
}
