export { assertBuildIsFresh as default } from "../../../scripts/build/fingerprint.ts";
