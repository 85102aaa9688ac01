// Combines the hundreds of small modules that chunks share into a few files, so that an experiment needs few requests.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type Binaryen from "binaryen";

/** A further request is taken to cost as much as this many bytes, before compression. */
const REQUEST_COST_BYTES = 1500;
/** Matches a shared module's definition in the generated loader, after the comment that lists the chunks that use it. */
const SHARED_MODULE_PATTERN = /\/\* ([\w, ]+) \*\/\nconst __(chunk_\d+) =.*?\[\]\);\n/gs;
/** Matches the list of the shared modules that a chunk needs. */
const DEPENDENCIES_PATTERN = /\[__chunk_[^\]]*\]/g;
/** Joins the generated loader, whose `makeLoad` memoises a function that fetches and then instantiates. */
const PACK_LOADER = `import { compilePack } from "../../modules.ts";
const makePackLoad = (name) => makeLoad(() => async (imports) => {
  await Promise.all((await compilePack(name)).map((module) => WebAssembly.instantiate(module, imports)));
}, []);`;

export interface Pack {
  moduleNames: string[];
  /** The chunks that need any of the modules, and so fetch all of them. */
  chunkNames: Set<string>;
  byteCount: number;
}

/** Returns the cost of the requests that merging `a` and `b` saves, less the bytes that it makes chunks fetch in vain. */
function computeMergeGain(a: Pack, b: Pack): number {
  const commonCount = a.chunkNames.intersection(b.chunkNames).size;
  const unusedByteCount =
    a.byteCount * (b.chunkNames.size - commonCount) + b.byteCount * (a.chunkNames.size - commonCount);
  return commonCount * REQUEST_COST_BYTES - unusedByteCount;
}

/** Greedy agglomerative clustering: merges the best pair of `packs` until no merge has a gain. */
export function mergePacks(packs: Pack[]): Pack[] {
  const remaining = new Set(packs);
  const listPairs = (a: Pack, others: Pack[]) =>
    others.map((b) => ({ a, b, gain: computeMergeGain(a, b) })).filter(({ gain }) => gain > 0);
  let pairs = packs.flatMap((pack, index) => listPairs(pack, packs.slice(0, index)));
  while (pairs.length > 0) {
    const { a, b } = pairs.reduce((best, pair) => (pair.gain > best.gain ? pair : best));
    remaining.delete(a);
    remaining.delete(b);
    const merged = {
      moduleNames: [...a.moduleNames, ...b.moduleNames],
      chunkNames: a.chunkNames.union(b.chunkNames),
      byteCount: a.byteCount + b.byteCount,
    };
    pairs = pairs.filter((pair) => remaining.has(pair.a) && remaining.has(pair.b));
    pairs = pairs.concat(listPairs(merged, [...remaining]));
    remaining.add(merged);
  }
  return [...remaining];
}

/**
 * Replaces the shared modules in each of `directories` by the same packs, and makes the loader at `loaderPath` read them
 * from there. A pack is a wasm module with no code, and a custom section for each module.
 */
export function packSharedModules(binaryen: typeof Binaryen, directories: string[], loaderPath: string): void {
  const getPath = (directory: string, moduleName: string) => join(directory, `${moduleName}.wasm`);
  const loader = readFileSync(loaderPath, "utf8");
  const singleModulePacks = Array.from(loader.matchAll(SHARED_MODULE_PATTERN), ([, chunkNames, moduleName]) => ({
    moduleNames: [moduleName],
    chunkNames: new Set(chunkNames.split(", ")),
    byteCount: readFileSync(getPath(directories[0], moduleName)).length,
  }));
  const packs = mergePacks(singleModulePacks).map(({ moduleNames }, index) => ({ name: `pack_${index}`, moduleNames }));
  for (const directory of directories) {
    for (const { name, moduleNames } of packs) {
      const pack = new binaryen.Module();
      for (const path of moduleNames.map((moduleName) => getPath(directory, moduleName))) {
        pack.addCustomSection("module", readFileSync(path));
        rmSync(path);
      }
      writeFileSync(getPath(directory, name), pack.emitBinary());
      pack.dispose();
    }
  }

  const findPackName = (moduleName: string) => packs.find(({ moduleNames }) => moduleNames.includes(moduleName))?.name;
  const listPacks = (dependencies: string) => `[${[...new Set(dependencies.match(/chunk_\d+/g)?.map(findPackName))]}]`;
  const sections = [
    PACK_LOADER,
    ...packs.map(({ name }) => `const ${name} = makePackLoad("${name}");`),
    loader.replace(SHARED_MODULE_PATTERN, "").replace(DEPENDENCIES_PATTERN, listPacks),
  ];
  writeFileSync(loaderPath, sections.join("\n"));
}
