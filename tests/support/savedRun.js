// Reads and edits saved runs, which are safetensors files.
import { crc32 } from "node:zlib";

const HEADER_LENGTH_BYTES = 8;

/**
 * Splits `bytes` into the JSON text under the metadata key `run`, the header's entry for each tensor, and the data
 * section. `getTensorBytes(name)` returns a view of `data`, which is a copy of that part of `bytes`.
 */
export function parseSavedRun(bytes) {
  const buffer = Buffer.from(bytes);
  const dataOffset = HEADER_LENGTH_BYTES + buffer.readUInt32LE(0);
  const { __metadata__: metadata, ...tensors } = JSON.parse(buffer.subarray(HEADER_LENGTH_BYTES, dataOffset));
  const data = buffer.subarray(dataOffset);
  return {
    runJson: metadata.run,
    tensors,
    data,
    getTensorBytes: (name) => data.subarray(...tensors[name].data_offsets),
  };
}

function computeChecksum({ runJson, tensors, getTensorBytes }) {
  let checksum = crc32(runJson.replace(/"format":\d+,"checksum":\d+,/, ""));
  for (const name of Object.keys(tensors).sort()) {
    const { shape, dtype } = tensors[name];
    const signature = Buffer.from(`${name}[${shape.join(", ")}]${dtype.slice(1)}`);
    checksum = crc32(Buffer.concat([signature, getTensorBytes(name)]), checksum);
  }
  return checksum;
}

/**
 * Returns a valid copy of the saved network run `bytes` in which Adam's moments of the first weight are so large that
 * the weight overflows within a few steps. No parameter value in range causes that.
 */
export function injectDivergentMomentum(bytes) {
  const savedRun = parseSavedRun(bytes);
  const optimiserState = savedRun.getTensorBytes("optimiser");
  const secondMomentOffset = optimiserState.length / 2;
  optimiserState.writeDoubleLE(3e60, 0);
  optimiserState.writeDoubleLE(1e39, secondMomentOffset);

  const run = savedRun.runJson.replace(/"checksum":\d+/, `"checksum":${computeChecksum(savedRun)}`);
  const header = Buffer.from(JSON.stringify({ __metadata__: { run }, ...savedRun.tensors }));
  const headerLength = Buffer.alloc(HEADER_LENGTH_BYTES);
  headerLength.writeUInt32LE(header.length);
  return Buffer.concat([headerLength, header, savedRun.data]);
}
