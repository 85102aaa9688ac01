/** Resolves after `delayMs`, in a later task even if that is 0. */
export const sleep = (delayMs: number) => new Promise<void>((resolve) => setTimeout(resolve, delayMs));

/**
 * Returns true if `promise` resolves or rejects within `timeoutSeconds`. The timeout is a series of one-second timers,
 * so time for which the tab is frozen does not count.
 */
export async function waitWithTimeout(promise: Promise<unknown>, timeoutSeconds: number): Promise<boolean> {
  const settled = promise.then(
    () => true,
    () => true,
  );
  for (let second = 0; second < timeoutSeconds; second++) {
    if (await Promise.race([settled, sleep(1000)])) return true;
  }
  return false;
}
