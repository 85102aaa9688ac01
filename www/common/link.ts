// The syntax of a link to an experiment, `#/<id>?name=value`. Nothing here validates the id or the values.

export const FRONT_PAGE_LINK = "#/";
export const BENCHMARK_LINK = "#/benchmark";

export const isFrontPageLink = (hash: string) => /^#?\/?$/.test(hash);

export const isBenchmarkLink = (hash: string) => `#/${splitLink(hash).id}` === BENCHMARK_LINK;

/** Returns the URL hash that opens `experimentId` with the parameter values in `overrides`. */
export function formatLink(experimentId: string, overrides: Record<string, boolean | number | string>): string {
  const query = new URLSearchParams(Object.entries(overrides).map(([name, value]) => [name, String(value)])).toString();
  return query ? `#/${experimentId}?${query}` : `#/${experimentId}`;
}

/** The inverse of `formatLink`, with every value left as text. */
export function splitLink(hash: string): { id: string; requestedValues: Record<string, string> } {
  const [, id = "", query] = /^#?\/?([^?]*?)\/?(?:\?(.*))?$/s.exec(hash) ?? [];
  return { id, requestedValues: Object.fromEntries(new URLSearchParams(query)) };
}
