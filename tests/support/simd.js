/**
 * Makes feature detection report no relaxed SIMD, so that the library loads its plain SIMD build, whose results are
 * the same on every processor. Call it before the first run is created. It is self-contained, so it also works as an
 * init script of a page.
 */
export function disableRelaxedSimd() {
  const { validate } = WebAssembly;
  const RELAXED_SWIZZLE_OPCODE = "253,128,2";
  WebAssembly.validate = (bytes) => !bytes.join().includes(RELAXED_SWIZZLE_OPCODE) && validate(bytes);
}
