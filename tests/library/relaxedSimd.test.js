import assert from "node:assert/strict";
import { mkdtempDisposableSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import binaryen from "binaryen";
import { removeRelaxedSimd } from "../../scripts/build/relaxedSimd.ts";

/** Returns a function of the f32 `$a`, `$b` and `$c`: the first lane of `expression`, without relaxed SIMD. */
async function compileWithoutRelaxedSimd(expression) {
  const body = expression.replace(/\$\w/g, "(f32x4.splat (local.get $&))");
  const parameters = "(param $a f32) (param $b f32) (param $c f32)";
  const module = binaryen.parseText(
    `(module (func (export "evaluate") ${parameters} (result f32) (f32x4.extract_lane 0 ${body})))`,
  );
  using directory = mkdtempDisposableSync(join(tmpdir(), "relaxed-simd-"));
  const path = join(directory.path, "module.wasm");
  writeFileSync(path, module.emitBinary());
  await removeRelaxedSimd(directory.path);
  return (await WebAssembly.instantiate(readFileSync(path))).instance.exports.evaluate;
}

test("a multiply-add rounds its product, which a fused one does not", async () => {
  const evaluate = await compileWithoutRelaxedSimd("(f32x4.relaxed_madd $a $b $c)");
  assert.equal(evaluate(1 + 2 ** -20, 1 - 2 ** -20, -1), 0);
});

test("nested relaxed instructions keep their operands", async () => {
  const inner = "(f32x4.relaxed_madd $a $b $c)";
  const evaluate = await compileWithoutRelaxedSimd(
    `(f32x4.relaxed_madd (f32x4.relaxed_min $a $b) ${inner} (f32x4.relaxed_madd ${inner} (f32x4.relaxed_max $b $c) $a))`,
  );
  assert.equal(evaluate(2, 3, 5), 2 * 11 + (11 * 5 + 2));
});
