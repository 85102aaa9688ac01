// Reads the files that ship beside the library, in a browser or in Node.

/** Reads `url` from the file system in Node if it is a `file:` URL, and fetches it otherwise. */
export async function readBytes(url: URL): Promise<Uint8Array<ArrayBuffer>> {
  const fileSystem = globalThis.process?.getBuiltinModule?.("node:fs/promises");
  if (fileSystem && url.protocol === "file:") return new Uint8Array(await fileSystem.readFile(url));
  const response = await fetch(url);
  if (!response.ok) throw new Error(`The host responded with status ${response.status} for ${url.pathname}.`);
  return new Uint8Array(await response.arrayBuffer());
}

/** Reads the built-in dataset file `data/<name>`. */
export const readAsset = (name: string) => readBytes(new URL(`./wasm/data/${name}`, import.meta.url));
