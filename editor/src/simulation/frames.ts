import { download } from "../api";
import type { Downloads, RunMessage } from "../protocol";

const HEADER = 8;
const MESSAGE = 0;

/** Asks for a run, and gives its messages and its batches of rows. Leaving the loop cancels the run. */
export async function* frames(request: Downloads["run"], signal?: AbortSignal) {
  const reader = (await download("run", request, { signal })).body!.getReader();
  let waiting: Uint8Array<ArrayBuffer> = new Uint8Array(0);
  try {
    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
      waiting = joined(waiting, piece.value);
      while (waiting.length >= HEADER) {
        const header = new DataView(waiting.buffer, waiting.byteOffset);
        const end = HEADER + header.getUint32(4, true);
        if (waiting.length < end) break;
        // The copy is aligned, as an array of doubles must be.
        const { buffer } = waiting.slice(HEADER, end);
        waiting = waiting.subarray(end);
        if (header.getUint32(0, true) !== MESSAGE) yield new Float64Array(buffer);
        else yield JSON.parse(new TextDecoder().decode(buffer)) as RunMessage;
      }
    }
  } finally {
    reader.cancel().catch(() => null);
  }
}

function joined(first: Uint8Array, second: Uint8Array<ArrayBuffer>) {
  if (first.length === 0) return second;
  const both = new Uint8Array(first.length + second.length);
  both.set(first);
  both.set(second, first.length);
  return both;
}
