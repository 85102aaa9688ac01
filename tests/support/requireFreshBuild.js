// Importing this module throws if lib/ and dist/ are older than their sources.
import { assertBuildIsFresh } from "../../scripts/build/fingerprint.ts";

assertBuildIsFresh();
