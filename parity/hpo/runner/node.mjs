// `node node.mjs replay.wasm` runs the WebAssembly build of the runner on the standard streams.
import { readFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";

const input = await buffer(process.stdin);
const memory = (start, length) => new Uint8Array(instance.exports.memory.buffer, start, length);
const host = {
  input_length: () => input.length,
  read_input: (start) => memory(start, input.length).set(input),
  write: (stream, start, length) =>
    (stream === 1 ? process.stdout : process.stderr).write(memory(start, length).slice()),
};
const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]), { host });
instance.exports.main();
