// npm test [-- STEP...]: lists and installs missing dependencies, then runs every step, or only those named.
import { globSync } from "node:fs";
import { availableParallelism } from "node:os";
import { BUILD_DEPENDENCIES, buildProject, rebuildIfStale } from "./build/index.ts";
import { runPipelines } from "./pipelines.ts";
import {
  CHROMEDRIVER,
  CHROMIUM,
  FIREFOX,
  GECKODRIVER,
  HEADLESS_SHELL,
  SOFTWARE_VULKAN,
  WEBKIT,
  XVFB,
} from "./setup/browsers.ts";
import { type Dependency, ensureInstalled } from "./setup/dependencies.ts";
import { NPM_PACKAGES } from "./setup/packages.ts";
import { PYTHON } from "./setup/python.ts";
import { RUST, RUST_LINTERS, RUST_WASM_TARGET, WASM_BINDGEN, WASM_PACK, WASM_TARGET } from "./setup/rust.ts";
import { exitWithError, PROJECT_ROOT, runCommand } from "./shell.ts";

interface Step {
  dependencies: Dependency[];
  run(): void | Promise<void>;
}

/** Some calls to a browser have no timeout of their own. */
const NODE_TEST_TIMEOUT_MS = 240_000;
/** An installation from git compiles everything. */
const INSTALL_TEST_TIMEOUT_MS = 3_600_000;

const CRATE_PROFILE = "--config=profile.dev.package.coherence-playground";
/** Without incremental state, several codegen units only duplicate work, while the other pipeline needs the cores. */
const CODEGEN_FLAGS = process.env.CARGO_INCREMENTAL === "0" ? [`${CRATE_PROFILE}.codegen-units=1`] : [];
/** The browser tests mostly wait for the GPU, so full optimisation would cost more time than it saves. */
const BROWSER_TEST_FLAGS = [...CODEGEN_FLAGS, `${CRATE_PROFILE}.opt-level=1`];

const WASM_PACK_DEPENDENCIES = [RUST, RUST_WASM_TARGET, WASM_BINDGEN, WASM_PACK];
const WEBKIT_DEPENDENCIES = process.platform === "linux" ? [WEBKIT, XVFB] : [];

function runLinters(): void {
  runCommand(["cargo", "fmt", "--check"]);
  runCommand(["biome", "ci", "--error-on-warnings"]);
  const wasmFlags = ["--target", WASM_TARGET, "--features=parts"];
  for (const targetFlags of [[], wasmFlags]) {
    runCommand(["cargo", "clippy", "--locked", "--all-targets", ...targetFlags, "--", "-D", "warnings"]);
  }
  // Only the library, since the tests need the default features.
  for (const targetFlags of [[], ["--target", WASM_TARGET]]) {
    runCommand(["cargo", "clippy", "--locked", "--no-default-features", ...targetFlags, "--", "-D", "warnings"]);
  }
  // The wasm target has every module, including the GPU back end.
  runCommand(["cargo", "doc", "--locked", "--no-deps", "--document-private-items", ...wasmFlags], {
    RUSTDOCFLAGS: "-D warnings",
  });
}

function checkTypes(): void {
  for (const project of [".", "scripts"]) runCommand(["tsc", "--project", project]);
}

/** Unlike a plain `cargo test`, this does not build the examples, which Clippy checks. */
function runNativeTests(): void {
  for (const targetFlag of ["--tests", "--doc"])
    runCommand(["cargo", "test", "--locked", targetFlag, ...CODEGEN_FLAGS]);
}

function runWasmPackTests(browserFlag: string): void {
  runCommand(["wasm-pack", "test", "--headless", browserFlag, ...BROWSER_TEST_FLAGS]);
}

/** Runs the `node:test` files in `directory`, one process per core. */
function runNodeTests(directory: string, timeoutMs = NODE_TEST_TIMEOUT_MS): void {
  const pattern = `${directory}/*.test.{js,ts}`;
  if (globSync(pattern, { cwd: PROJECT_ROOT }).length === 0) exitWithError(`No file matches ${pattern}.`);
  const flags = [`--test-concurrency=${availableParallelism()}`, `--test-timeout=${timeoutMs}`];
  runCommand([process.execPath, "--test", ...flags, pattern]);
}

/** Defines a step that reads the build's output, and so first rebuilds it if it is stale. */
function defineStepOnBuild(dependencies: Dependency[], runChecks: () => void): Step {
  return {
    dependencies: [...BUILD_DEPENDENCIES, ...dependencies],
    async run() {
      await rebuildIfStale();
      runChecks();
    },
  };
}

/** Steps that need no build of the site, in order. */
const CRATE_STEPS: Record<string, Step> = {
  lint: { dependencies: [NPM_PACKAGES, RUST, RUST_WASM_TARGET, RUST_LINTERS], run: runLinters },
  rust: {
    dependencies: [RUST, SOFTWARE_VULKAN],
    run: runNativeTests,
  },
  chromium: {
    dependencies: [...WASM_PACK_DEPENDENCIES, CHROMIUM, CHROMEDRIVER],
    run: () => runWasmPackTests("--chrome"),
  },
  firefox: {
    dependencies: [...WASM_PACK_DEPENDENCIES, FIREFOX, GECKODRIVER, SOFTWARE_VULKAN],
    run: () => runWasmPackTests("--firefox"),
  },
};

/** The build and the steps that check its output, in order. A full run has them in parallel with `CRATE_STEPS`. */
const WEB_STEPS: Record<string, Step> = {
  build: { dependencies: BUILD_DEPENDENCIES, run: buildProject },
  types: defineStepOnBuild([], checkTypes),
  library: defineStepOnBuild([CHROMIUM, HEADLESS_SHELL, PYTHON], () => runNodeTests("tests/library")),
  page: defineStepOnBuild([CHROMIUM, HEADLESS_SHELL, FIREFOX, GECKODRIVER, ...WEBKIT_DEPENDENCIES], () =>
    runCommand(["playwright", "test"]),
  ),
};

/** Steps that are too slow for a full run, and run only when they are named. */
const OPT_IN_STEPS: Record<string, Step> = {
  install: defineStepOnBuild([...WASM_PACK_DEPENDENCIES, CHROMIUM], () =>
    runNodeTests("tests/install", INSTALL_TEST_TIMEOUT_MS),
  ),
};

const steps = { ...CRATE_STEPS, ...WEB_STEPS, ...OPT_IN_STEPS };
const stepNames = Object.keys(steps);
const requestedNames = process.argv.slice(2);
const unknownName = requestedNames.find((name) => !stepNames.includes(name));
if (unknownName) exitWithError(`There is no step "${unknownName}". The steps are: ${stepNames.join(", ")}.`);

const isFullRun = requestedNames.length === 0;
const isSelected = (name: string) => (isFullRun ? !(name in OPT_IN_STEPS) : requestedNames.includes(name));
const selectedSteps = stepNames.filter(isSelected).map((name) => steps[name]);
// Everything is installed first, so that parallel steps never race to install it.
ensureInstalled(...selectedSteps.flatMap(({ dependencies }) => dependencies));
if (isFullRun) await runPipelines(import.meta.filename, [Object.keys(CRATE_STEPS), Object.keys(WEB_STEPS)]);
else for (const step of selectedSteps) await step.run();
