/** Runs shadelift off the page's thread, and holds the open file. */

import { expose } from 'comlink';
import * as glue from '../../npm/generated/playground.js';
import { type EntryPoint, type Options, type Preset, ShadeliftError, type Translation } from '../../npm/src/api.js';
import { guarded } from '../../npm/src/instance.js';
import { Shadelift, ShaderFile } from '../../npm/src/shadelift.js';
import { type Code, fromIr, fromSpirv, fromWgsl, mapped } from './code.js';

/** As much of one entry point as could be made, and why the rest could not. */
export interface View {
  source?: Code;
  ir?: Code;
  output?: Code;
  translation?: Translation;
  milliseconds?: number;
  error?: { message: string; offset: number | null };
}

class InspectedFile extends ShaderFile {
  ir(host: Preset, options: Options, isLowered: boolean): Code {
    return fromIr(this.use((file) => (file as glue.File).ir(host, JSON.stringify(options), isLowered)));
  }

  /** SPIR-V has its offsets only under the option `debug`. */
  spirv(host: Preset, options: Options): Code {
    const { code } = this.translate(host, { ...options, debug: true });
    return fromSpirv(guarded(glue, () => glue.list_spirv(code as Uint32Array)));
  }
}

let opened: { blob: Blob; file?: InspectedFile } | undefined;

/** After an internal error the instance is a new one, so the file is read again. */
async function withFile<Result>(use: (file: InspectedFile) => Result): Promise<Result> {
  const current = opened;
  if (!current) throw new Error('no file is open');
  current.file ??= new InspectedFile(glue, await current.blob.arrayBuffer());
  try {
    return use(current.file);
  } catch (error) {
    if (error instanceof ShadeliftError && error.kind === 'internal') current.file = undefined;
    throw error;
  }
}

const service = {
  async start(wasm: string): Promise<void> {
    await glue.default({ module_or_path: wasm });
  },

  open(blob: Blob): void {
    opened?.file?.close();
    opened = { blob };
  },

  async joinHalves(front: Blob, back: Blob): Promise<Blob> {
    const bytes = async (half: Blob) => new Uint8Array(await half.arrayBuffer());
    return new Blob([glue.join_halves(await bytes(front), await bytes(back)) as Uint8Array<ArrayBuffer>]);
  },

  list(options: Options): Promise<{ format: string; entries: EntryPoint[] }> {
    return withFile((file) => ({ format: file.format(options), entries: file.entryPoints(options) }));
  },

  async view(host: Preset, options: Options, isLowered: boolean): Promise<View> {
    const view: View = {};
    try {
      await withFile((file) => {
        const { text, source_map } = file.disassemble(options);
        view.source = mapped(text, source_map);
        view.ir = file.ir(host, options, false);
        if (isLowered) view.ir = file.ir(host, options, true);
        const start = performance.now();
        view.translation = file.translate(host, options);
        view.milliseconds = performance.now() - start;
        const { code, reflection } = view.translation;
        view.output =
          typeof code === 'string' ? fromWgsl(code, reflection.webgpu?.source_map ?? []) : file.spirv(host, options);
      });
    } catch (error) {
      if (!(error instanceof ShadeliftError)) throw error;
      view.error = { message: error.message, offset: error.offset };
    }
    return view;
  },

  /** For a run: what every WebGPU device takes. */
  link(stages: { bytes: ArrayBuffer; options: Options }[]) {
    return new Shadelift(glue).link(stages, 'webgpu');
  },
};

export type Service = typeof service;
expose(service);
