// Derives the variant without relaxed SIMD from the one with it, which saves compiling and optimising the crate twice.
import { globSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { exitWithError } from "../shell.ts";
import { getBaselineFeatures, importBinaryen } from "./binaryen.ts";

/** Matches a line of Binaryen's text format that opens a relaxed instruction. Each operand is indented by one more. */
const RELAXED_LINE_PATTERN = /^( +)\((\w+)\.relaxed_(\w+)$/;

/** For each relaxed operation, a deterministic instruction that is one of its valid implementations. */
function getReplacement(laneType: string, operation: string): string | undefined {
  const replacements: Record<string, string> = {
    madd: `${laneType}.add`,
    min: `${laneType}.pmin`,
    max: `${laneType}.pmax`,
    trunc_f32x4_s: "i32x4.trunc_sat_f32x4_s",
    trunc_f32x4_u: "i32x4.trunc_sat_f32x4_u",
    swizzle: "i8x16.swizzle",
    laneselect: "v128.bitselect",
  };
  return replacements[operation];
}

/**
 * Replaces the relaxed instructions in the folded text of a module. `(madd a b c)` becomes `(add a b (mul) c)`, in
 * which `mul` takes its operands from the stack.
 */
function replaceRelaxedInstructions(text: string): string {
  const lines = text.split("\n");
  for (const [index, line] of lines.entries()) {
    const [, indent, laneType, operation] = RELAXED_LINE_PATTERN.exec(line) ?? [];
    const replacement = operation && getReplacement(laneType, operation);
    if (!replacement) continue;
    lines[index] = `${indent}(${replacement}`;
    if (operation !== "madd") continue;
    let lineIndex = index;
    for (let operandCount = 0; operandCount < 3;) {
      if (lines[++lineIndex].startsWith(`${indent} (`)) operandCount++;
    }
    lines[lineIndex - 1] += ` (${laneType}.mul)`;
  }
  return lines.join("\n");
}

/** Rewrites each wasm module in `directory` that uses relaxed SIMD, in place. */
export async function removeRelaxedSimd(directory: string): Promise<void> {
  const binaryen = await importBinaryen();
  for (const fileName of globSync("*.wasm", { cwd: directory })) {
    const path = join(directory, fileName);
    const original = binaryen.readBinary(readFileSync(path));
    const text = original.emitText();
    original.dispose();
    if (!text.includes(".relaxed_")) continue;
    const module = binaryen.parseText(replaceRelaxedInstructions(text));
    module.setFeatures(getBaselineFeatures(binaryen));
    if (!module.validate()) exitWithError(`${path} has a relaxed SIMD instruction with no replacement.`);
    writeFileSync(path, module.emitBinary());
    module.dispose();
  }
}
