// Facts about the tab or iframe that shows the page.

export const isInIframe = window !== parent;

/** The URL at which the page was first opened. It is kept in `history.state`, so it survives a reload of an iframe. */
export const initialUrl: string = history.state?.openedAt ?? location.href;

/** The `history.state` of every entry that the page writes. Restored tabs hold the key `openedAt`: do not rename it. */
export const HISTORY_STATE = { openedAt: initialUrl };

/** Prefix of storage names, which separates deployments under different paths of one origin. */
export const storageNamespace = `coherence-playground ${location.pathname.replace(/[^/]*$/, "")}`;
