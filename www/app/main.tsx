// The page's entry point.

import { render } from "preact";
import { loadEngine } from "../client/engine.ts";
import { formatError } from "../common/errors.ts";
import { formatLink, isFrontPageLink } from "../common/link.ts";
import { LANDING_DEMOS } from "../features/course/outline.ts";
import { applyPageOptions } from "../features/sharing/layout.ts";
import { loadCatalogue } from "../state/catalogue.ts";
import { resolveLink } from "../state/resolveLink.ts";
import { scheduleBlobExpiry } from "../storage/blobStore.ts";
import { persistCalibrations } from "../storage/calibrationStorage.ts";
import { enableOfflineCache } from "../storage/offlineCache.ts";
import { consumeNeedsFileOption, restoreIframeLink } from "../storage/tabState.ts";
import { installDoubleClickGuard } from "../ui/doubleClickGuard.ts";
import { installFocusRecovery } from "../ui/keyboard.ts";
import { App } from "./App.tsx";
import { supportPageTranslation } from "./pageTranslation.ts";
import "../ui/theme.css";
import "virtual:lesson-styles.css";

/** watchdog.js listens for this event, and shows `message`. */
const reportFatalError = (message: string) => dispatchEvent(new CustomEvent("startuperror", { detail: message }));

async function startApp() {
  // The newest features that the page requires. docs/hosting.md lists the browser versions.
  if (!("with" in [] && "findLast" in [] && CSS.supports("container-type", "size"))) {
    throw new Error("This browser is too old for it. Please use a newer one.");
  }
  const isFrontPage = isFrontPageLink(location.hash);
  const [catalogue] = await Promise.all([
    loadCatalogue(),
    loadEngine(),
    // `App` imports it too, but only after the wasm modules have loaded.
    isFrontPage && import("../features/course/FrontPage.tsx"),
  ]);
  // Loads the first experiment's wasm module, so that a failure is reported as a start-up error.
  await resolveLink(isFrontPage ? formatLink(LANDING_DEMOS[0].experimentId, {}) : location.hash, catalogue);
  // theme.css sets this property. Without the style sheet, the views have no size.
  if (!getComputedStyle(document.body).getPropertyValue("--text")) {
    throw new Error("Its style sheet did not load. Upload the whole site again, and have .css sent as text/css.");
  }
  scheduleBlobExpiry();
  persistCalibrations();
  supportPageTranslation();
  applyPageOptions();
  installDoubleClickGuard();
  installFocusRecovery();
  restoreIframeLink();
  consumeNeedsFileOption();
  render(<App catalogue={catalogue} />, document.getElementById("app") ?? document.body);
  document.getElementById("starting")?.remove();
  enableOfflineCache();
}

startApp().catch((error) => reportFatalError(formatError(error)));
