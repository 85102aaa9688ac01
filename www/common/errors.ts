// Error messages for the user.

/** Advice on errors of the host or the network, with patterns for the messages that browsers give them. */
const ERROR_HINTS = [
  {
    pattern:
      /The host responded with status|dynamically imported module|module script failed|Unable to preload|it did not load/,
    hint: "A file is missing or unreachable. Reload the page, and if that fails, upload the whole site again.",
  },
  {
    pattern: /Failed to fetch|NetworkError|Load failed/,
    hint: "Check the connection, and reload the page.",
  },
  {
    pattern: /Content Security Policy|blocked by CSP/i,
    hint: "Add 'wasm-unsafe-eval' to the script-src of the host's content security policy.",
  },
  {
    pattern: /magic (word|number)|WebAssembly\.compile|wasm validation|WebAssembly\.Module doesn't/,
    hint: "The .wasm file is missing or damaged. Upload the whole site again, as binary files.",
  },
];

function appendErrorHint(message: string): string {
  const hint = ERROR_HINTS.find(({ pattern }) => pattern.test(message))?.hint;
  return hint ? `${message.replace(/\.?\s*$/, ".")} ${hint}` : message;
}

/** Returns the message of a thrown value, followed by advice if it is a known error of the host or the network. */
export const formatError = (error: unknown) => appendErrorHint(error instanceof Error ? error.message : String(error));
