// Fault injection in training workers.

const WORKER_SCRIPT_GLOB = "**/worker-*.js";

/** Runs `script`, a self-contained function, before the code of every training worker that `context` starts. */
export const addWorkerInitScript = (context, script) =>
  context.route(WORKER_SCRIPT_GLOB, async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: `(${script})();\n${await response.text()}` });
  });

/** Makes the next training worker of `context` fail to load. */
export const failNextWorker = (context) =>
  context.route(WORKER_SCRIPT_GLOB, (route) => route.fulfill({ status: 404 }), { times: 1 });

/** Ends `worker` without any event in its page, as the browser does, and waits until it has ended. */
export async function killWorker(worker) {
  const closing = worker.waitForEvent("close");
  // The evaluation rejects if the worker ends before its reply is sent.
  await Promise.all([closing, worker.evaluate(() => setTimeout(close)).catch(() => closing)]);
}

/**
 * An init script that defines the globals `wasmMemory`, the main module's memory, and `raiseTrap()`. While the global
 * `shouldTrap` is true, every import that the main module calls raises a trap, as a panic does.
 */
export function instrumentWasm() {
  // A module whose start function is the instruction `unreachable`.
  const trappingModule = "0061736d01000000010401600000030201000801000a05010300000b";
  const bytes = Uint8Array.from(trappingModule.match(/../g), (byte) => Number.parseInt(byte, 16));
  self.raiseTrap = () => new WebAssembly.Instance(new WebAssembly.Module(bytes));

  const mapValues = (object, map) =>
    Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value)]));
  const wrapImport = (value) =>
    typeof value === "function" ? (...args) => (self.shouldTrap ? self.raiseTrap() : value(...args)) : value;
  const { instantiate } = WebAssembly;
  WebAssembly.instantiate = async (module, imports) => {
    // The main module is instantiated first. Lazily loaded modules are left unchanged.
    WebAssembly.instantiate = instantiate;
    const instance = await instantiate(
      module,
      mapValues(imports, (namespace) => mapValues(namespace, wrapImport)),
    );
    self.wasmMemory = instance.exports.memory;
    return instance;
  };
}
