/** The smaller build of shadelift, which translates only DXBC, and only to WGSL. */

import * as glue from '../generated/dxbc.js';
import { instantiate, type WasmSource } from './instance.js';
import { Shadelift } from './shadelift.js';

export * from './api.js';

/** Loads the WebAssembly: by default, the file that comes with the package. */
export async function load(wasm?: WasmSource): Promise<Shadelift> {
  return new Shadelift(await instantiate(glue, wasm ?? new URL('../generated/dxbc_bg.wasm', import.meta.url)));
}
