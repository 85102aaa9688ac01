// JSON values in this tab's sessionStorage. They are written synchronously, so a reload loses no change.

import { initialUrl, isInIframe, storageNamespace } from "../common/browsingContext.ts";

/** The iframes of one page share their sessionStorage, so each one's keys include its initial URL. */
const KEY_PREFIX = isInIframe ? `${storageNamespace} ${initialUrl}` : storageNamespace;

const getStorageKey = (name: string) => (name ? `${KEY_PREFIX} ${name}` : KEY_PREFIX);

/** JSON writes a non-finite number as null, and no stored value has any other null. */
const reviveNaN = (_key: string, value: unknown) => value ?? Number.NaN;

/** Returns the value that was written under `name`, or `undefined` if there is none or storage is blocked. */
export function readTabValue<T>(name: string): T | undefined {
  try {
    const json = sessionStorage.getItem(getStorageKey(name));
    return json ? JSON.parse(json, reviveNaN) : undefined;
  } catch {
    return undefined;
  }
}

/** Returns false if sessionStorage is blocked or full. */
export function writeTabValue(name: string, value: object): boolean {
  try {
    sessionStorage.setItem(getStorageKey(name), JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}
