/** The API, over either build of the WebAssembly. */

import type * as Wasm from '../generated/dxbc.js';
import type { Host, LayoutEntry, Listing, Reflection, Stage, WebGpu } from '../generated/types.js';
import { type Device, type HostChoice, hostText, type VulkanPreset, type WebGpuPreset } from './host.js';
import { type Glue, guarded, Owned } from './instance.js';
import { asBytes, asJson, type Bytes, type Options } from './options.js';

type Wgsl = { code: string; reflection: Reflection & { webgpu: WebGpu } };
type Spirv = { code: Uint32Array<ArrayBuffer>; reflection: Reflection };
type WebGpuHost = WebGpuPreset | Device | { api: 'webgpu' };

/** WGSL or SPIR-V, as the host's API wants, and what it takes to run it. Its entry point is `main`. */
export type Translation<For = HostChoice> = For extends WebGpuHost
  ? Wgsl
  : For extends VulkanPreset
    ? Spirv
    : Wgsl | Spirv;

/** A function that can be translated. */
export interface EntryPoint {
  /** What the option `entry` takes. Empty if the format has one entry point and no name for it. */
  name: string;
  stage: Stage;
}

/** One place in the layout of a pipeline. */
export interface PipelineBinding<For = HostChoice> {
  group: number;
  binding: number;
  /** Each stage that uses it, with its name in that stage's reflection. */
  users: [Stage, string][];
  /** For WebGPU: the `GPUBindGroupLayoutEntry`, visible to all those stages. */
  entry: For extends WebGpuHost ? LayoutEntry : LayoutEntry | null;
}

/** The stages of one pipeline, translated to fit each other. */
export interface Pipeline<For = HostChoice> {
  /** In the order in which they were given. */
  stages: Translation<For>[];
  /** In rising order of group and binding. */
  bindings: PipelineBinding<For>[];
}

function take<For>(translation: Wasm.Translation): Translation<For> {
  const taken = { code: translation.wgsl() ?? translation.spirv(), reflection: JSON.parse(translation.reflection()) };
  translation.free();
  return taken as Translation<For>;
}

/** A file that has been copied into the WebAssembly, so that a large one is copied only once. */
export class ShaderFile {
  readonly #glue: Glue;
  readonly #file: Owned<Wasm.File>;

  /** Use {@link Shadelift.open}. */
  constructor(glue: Glue, bytes: Bytes) {
    this.#glue = glue;
    this.#file = new Owned(glue, () => new glue.File(asBytes(bytes)));
  }

  protected use<Result>(call: (file: Wasm.File) => Result): Result {
    return this.#file.use(call);
  }

  /** The format, told from the content. */
  format(options: Options | string = {}): 'dxbc' | 'rdna2' | 'air' {
    return this.use((file) => file.format(asJson(options))) as 'dxbc' | 'rdna2' | 'air';
  }

  /** The entry points, found without translating any. */
  entryPoints(options: Options | string = {}): EntryPoint[] {
    return JSON.parse(this.use((file) => file.entry_points(asJson(options))));
  }

  /** Lists the entry point that the options name, or else all of them. */
  disassemble(options: Options | string = {}): Listing {
    return JSON.parse(this.use((file) => file.disassemble(asJson(options))));
  }

  /** Translates the entry point that the options name, or the only one. */
  translate<For extends HostChoice>(host: For, options: Options | string = {}): Translation<For> {
    return this.use((file) => take(file.translate(hostText(this.#glue, host), asJson(options))));
  }

  /** Frees the copy now. Otherwise the garbage collector does. */
  close(): void {
    this.#file.free();
  }
}

/** Every method is synchronous, and throws a `ShadeliftError` if it refuses a shader. */
export class Shadelift {
  readonly #glue: Glue;

  /** Use `load`. */
  constructor(glue: Glue) {
    this.#glue = glue;
  }

  /** This release. The output's bytes may change with it, so it belongs in the key of any cache. */
  get version(): string {
    return this.#glue.version();
  }

  /** Translates one entry point for `host`. The format is told from the content. */
  translate<For extends HostChoice>(bytes: Bytes, host: For, options: Options | string = {}): Translation<For> {
    const file = this.open(bytes);
    try {
      return file.translate(host, options);
    } finally {
      file.close();
    }
  }

  /** Translates the stages of a pipeline together, so that their inputs, outputs and bindings agree. */
  link<For extends HostChoice>(stages: { bytes: Bytes; options?: Options | string }[], host: For): Pipeline<For> {
    const owned = new Owned(this.#glue, () => new this.#glue.Linker());
    try {
      return owned.use((linker) => {
        for (const { bytes, options = {} } of stages) linker.add(asBytes(bytes), asJson(options));
        const linked = linker.link(hostText(this.#glue, host));
        return { stages: linked.map(take<For>), bindings: JSON.parse(linker.bindings()) };
      });
    } finally {
      owned.free();
    }
  }

  /** Opens a file, to look into it or to translate several of its entry points. */
  open(bytes: Bytes): ShaderFile {
    return new ShaderFile(this.#glue, bytes);
  }

  /** The whole profile of a host, to read or to change. */
  profile(host: HostChoice): Host {
    return JSON.parse(guarded(this.#glue, () => this.#glue.host(hostText(this.#glue, host))));
  }
}
