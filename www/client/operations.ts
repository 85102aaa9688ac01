// Types the core's stateless operations: those of the model API, and the command line's file readers.
import { loadEngine } from "./engine.ts";
import type { Operations } from "./wasm/bindings/core.js";

export type OperationName = keyof Operations;
export type OperationRequest<Name extends OperationName> = Operations[Name]["request"];
export type OperationResponse<Name extends OperationName> = Operations[Name]["response"];

/** Runs the operation `name` in this thread. */
export async function runOperation<Name extends OperationName>(
  name: Name,
  request: OperationRequest<Name>,
): Promise<OperationResponse<Name>> {
  return (await loadEngine()).runOperation(name, request);
}
