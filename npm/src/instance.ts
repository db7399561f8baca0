/** One instance of the WebAssembly: starting it, and turning what it throws into errors. */

import type * as DxbcGlue from '../generated/dxbc.js';
import { ShadeliftError } from './error.js';

/** Where to get the WebAssembly from, or the WebAssembly itself. */
export type WasmSource = string | URL | Response | ArrayBuffer | Uint8Array | WebAssembly.Module;

/** What wasm-bindgen makes of any build. */
export type Glue = Pick<typeof DxbcGlue, 'host' | 'version' | 'File' | 'Linker' | '__wbg_reset_state'>;
type Startable = Glue & { default(options: { module_or_path: WasmSource }): Promise<unknown> };

export async function instantiate(glue: Startable, wasm: WasmSource): Promise<Glue> {
  // Node cannot fetch a file. Asking for its module in this way keeps bundlers from looking for it.
  const files = globalThis.process?.getBuiltinModule?.('node:fs/promises');
  const isFile = files && wasm instanceof URL && wasm.protocol === 'file:';
  await glue.default({ module_or_path: isFile ? await files.readFile(wasm) : wasm });
  return glue;
}

const restarts = new WeakMap<Glue, number>();

/** An object in the memory of one instance. No later instance may be asked to use it or to free it. */
export class Owned<Inner extends { free(): void }> {
  readonly #glue: Glue;
  readonly #restarts: number | undefined;
  #inner: Inner | undefined;

  constructor(glue: Glue, make: () => Inner) {
    this.#glue = glue;
    this.#inner = guarded(glue, make);
    this.#restarts = restarts.get(glue);
  }

  use<Result>(call: (inner: Inner) => Result): Result {
    const inner = this.#alive();
    if (!inner) throw new TypeError('the file is closed');
    return guarded(this.#glue, () => call(inner));
  }

  free(): void {
    this.#alive()?.free();
    this.#inner = undefined;
  }

  #alive(): Inner | undefined {
    return this.#restarts === restarts.get(this.#glue) ? this.#inner : undefined;
  }
}

/** Runs `call`, which uses the instance. After a trap, a new instance takes its place. */
export function guarded<Result>(glue: Glue, call: () => Result): Result {
  try {
    return call();
  } catch (thrown) {
    if (typeof thrown === 'string') throw new ShadeliftError(JSON.parse(thrown));
    if (!(thrown instanceof WebAssembly.RuntimeError)) throw thrown;
    glue.__wbg_reset_state();
    restarts.set(glue, (restarts.get(glue) ?? 0) + 1);
    const message = 'internal error: shadelift panicked or ran out of memory, and the open files are closed';
    throw new ShadeliftError({ kind: 'internal', message }, { cause: thrown });
  }
}
