// The npm packages in benches/package.json.
import { defineNpmPackages } from "../scripts/setup/packages.ts";

/** The other frameworks, and Dawn. They have their own package.json, so that only the benchmarks install them. */
export const BENCHMARK_PACKAGES = defineNpmPackages("The benchmarks' npm packages", import.meta.dirname);
