/** shadelift with every format and both targets. */

import * as glue from '../generated/everything.js';
import { instantiate, type WasmSource } from './instance.js';
import { asBytes, type Bytes } from './options.js';
import { Shadelift } from './shadelift.js';

export * from './api.js';

/** Loads the WebAssembly: by default, the file that comes with the package. */
export async function load(wasm?: WasmSource): Promise<Shadelift> {
  return new Shadelift(await instantiate(glue, wasm ?? new URL('../generated/everything_bg.wasm', import.meta.url)));
}

/** Makes one file of the two halves of an RDNA2 program. It needs {@link load} to have finished. */
export function joinHalves(front: Bytes, back: Bytes): Uint8Array {
  return glue.join_halves(asBytes(front), asBytes(back));
}
