/** One instance of the WebAssembly: starting it, and turning what it throws into errors. */

import type * as DxbcGlue from '../generated/dxbc.js';
import { ShadeliftError } from './error.js';

/** Where to get the WebAssembly from, or the WebAssembly itself. */
export type WasmSource = string | URL | Response | ArrayBuffer | Uint8Array | WebAssembly.Module;

/** What wasm-bindgen makes of any build. */
export type Glue = Pick<typeof DxbcGlue, 'host' | 'version' | 'memory_pages' | 'File' | 'Linker' | '__wbg_reset_state'>;
type Startable = Glue & { default(options: { module_or_path: WasmSource }): Promise<unknown> };

export async function instantiate(glue: Startable, wasm: WasmSource): Promise<Glue> {
  // Node cannot fetch a file. Asking for its module in this way keeps bundlers from looking for it.
  const files = globalThis.process?.getBuiltinModule?.('node:fs/promises');
  const isFile = files && wasm instanceof URL && wasm.protocol === 'file:';
  await glue.default({ module_or_path: isFile ? await files.readFile(wasm) : wasm });
  return glue;
}

const restarts = new WeakMap<Glue, number>();
/** How many objects of the current instance have not been freed. */
const owners = new WeakMap<Glue, number>();
/** 64 MiB. The memory of an instance never shrinks, so one that has more is replaced once it is idle. */
const MOST_IDLE_PAGES = 1024;

function restart(glue: Glue): void {
  glue.__wbg_reset_state();
  restarts.set(glue, (restarts.get(glue) ?? 0) + 1);
  owners.delete(glue);
}

/** An object in the memory of one instance. No later instance may be asked to use it or to free it. */
export class Owned<Inner extends { free(): void }> {
  readonly #glue: Glue;
  readonly #restarts: number | undefined;
  #inner: Inner | undefined;

  constructor(glue: Glue, make: () => Inner) {
    this.#glue = glue;
    this.#inner = guarded(glue, make);
    this.#restarts = restarts.get(glue);
    owners.set(glue, (owners.get(glue) ?? 0) + 1);
  }

  use<Result>(call: (inner: Inner) => Result): Result {
    const inner = this.#alive();
    if (!inner) throw new TypeError('the file is closed');
    return guarded(this.#glue, () => call(inner));
  }

  free(): void {
    const inner = this.#alive();
    this.#inner = undefined;
    if (!inner) return;
    inner.free();
    const others = (owners.get(this.#glue) ?? 1) - 1;
    owners.set(this.#glue, others);
    if (others === 0 && this.#glue.memory_pages() > MOST_IDLE_PAGES) restart(this.#glue);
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
    restart(glue);
    const message = 'internal error: shadelift panicked or ran out of memory, and the open files are closed';
    throw new ShadeliftError({ kind: 'internal', message }, { cause: thrown });
  }
}
