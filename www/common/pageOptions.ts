// Layout options in the URL's query, as in `?embed&hideLesson#/shift?seed=2`. They precede the hash, so they cannot
// collide with an experiment's parameters, and they persist when the hash changes.

export interface PageOptions {
  /** Hides the navigation to other experiments. */
  embed: boolean;
  hideLesson: boolean;
  /** Enlarges the page and hides small print. */
  projector: boolean;
  /** Names of parameters and file inputs. */
  hideControls: string[];
  /** Panel ids. */
  hidePanels: string[];
  /** The ids of the experiments that must ask for the user's file, since the link was made with one. */
  needsFile: string[];
}

function parsePageOptions(search: string): PageOptions {
  const query = new URLSearchParams(search);
  const parseList = (name: string) => query.get(name)?.split(",").filter(Boolean) ?? [];
  return {
    embed: query.has("embed"),
    hideLesson: query.has("hideLesson"),
    projector: query.has("projector"),
    hideControls: parseList("hideControls"),
    hidePanels: parseList("hidePanels"),
    needsFile: parseList("needsFile"),
  };
}

/** Returns the absolute URL of this deployment with `hash`, and with `options` as its query. */
export function buildPageUrl(hash: string, options: Partial<PageOptions> = {}): string {
  const queryParts = Object.entries(options).flatMap(([name, value]) => {
    if (!Array.isArray(value)) return value ? [name] : [];
    return value.length > 0 ? [`${name}=${value.map(encodeURIComponent).join(",")}`] : [];
  });
  return Object.assign(new URL(location.href), { search: queryParts.join("&"), hash }).href;
}

export const pageOptions = parsePageOptions(location.search);

export const isControlVisible = ({ name }: { name: string }) => !pageOptions.hideControls.includes(name);
export const isPanelVisible = ({ id }: { id: string }) => !pageOptions.hidePanels.includes(id);
