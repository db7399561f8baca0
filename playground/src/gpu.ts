/** Runs translated shaders on the browser's WebGPU, with pipelines built from reflection alone. */

import type { Pipeline } from '../../npm/src/api.js';

export type Linked = Pipeline<'webgpu'>;
/** What to bind, by its name in reflection. */
type Resources = Record<string, GPUBuffer | GPUTexture>;

/** The pixels along each side of every example's picture. */
export const SIDE = 256;
export const PICTURE_BYTES = 4 * SIDE * SIDE;

export class Gpu {
  readonly #device: GPUDevice;
  readonly #pipeline: Linked;

  private constructor(device: GPUDevice, pipeline: Linked) {
    this.#device = device;
    this.#pipeline = pipeline;
  }

  /** Opens a device for `work`, and throws if WebGPU finds any fault in it. */
  static async with<Result>(pipeline: Linked, work: (gpu: Gpu) => Promise<Result>): Promise<Result> {
    const adapter = await navigator.gpu?.requestAdapter();
    if (!adapter) throw new Error('This browser offers no WebGPU. Everything else here works without it.');
    const device = await adapter.requestDevice();
    try {
      device.pushErrorScope('validation');
      const result = await work(new Gpu(device, pipeline));
      const fault = await device.popErrorScope();
      if (fault) throw new Error(fault.message);
      return result;
    } finally {
      device.destroy();
    }
  }

  buffer(contents: ArrayBufferView<ArrayBuffer>): GPUBuffer {
    const { UNIFORM, STORAGE, COPY_SRC, COPY_DST } = GPUBufferUsage;
    const buffer = this.#device.createBuffer({
      size: contents.byteLength,
      usage: UNIFORM | STORAGE | COPY_SRC | COPY_DST,
    });
    this.#device.queue.writeBuffer(buffer, 0, contents);
    return buffer;
  }

  texture(pixels: Uint8ClampedArray<ArrayBuffer>): GPUTexture {
    const { TEXTURE_BINDING, RENDER_ATTACHMENT, COPY_SRC, COPY_DST } = GPUTextureUsage;
    const usage = TEXTURE_BINDING | RENDER_ATTACHMENT | COPY_SRC | COPY_DST;
    const texture = this.#device.createTexture({ size: [SIDE, SIDE], format: 'rgba8unorm', usage });
    this.#device.queue.writeTexture({ texture }, pixels, { bytesPerRow: 4 * SIDE }, [SIDE, SIDE]);
    return texture;
  }

  /** Runs a thread for each pixel, and gives what `output` then holds. */
  dispatch(resources: Resources, output: GPUBuffer): Promise<ArrayBuffer> {
    const [width, height] = this.#pipeline.stages[0]?.reflection.workgroup_size ?? [1, 1];
    const encoder = this.#device.createCommandEncoder();
    const pass = encoder.beginComputePass();
    const layout = this.#bind(pass, resources);
    pass.setPipeline(this.#device.createComputePipeline({ layout, compute: this.#stage(0) }));
    pass.dispatchWorkgroups(Math.ceil(SIDE / width), Math.ceil(SIDE / height));
    pass.end();
    return this.#read(encoder, output.size, (copy) => encoder.copyBufferToBuffer(output, 0, copy, 0, output.size));
  }

  /** Draws one triangle, and gives the pixels. */
  draw(resources: Resources): Promise<ArrayBuffer> {
    const texture = this.texture(new Uint8ClampedArray(PICTURE_BYTES));
    const encoder = this.#device.createCommandEncoder();
    const pass = encoder.beginRenderPass({
      colorAttachments: [{ view: texture.createView(), loadOp: 'clear', storeOp: 'store' }],
    });
    const layout = this.#bind(pass, resources);
    const fragment = { ...this.#stage(1), targets: [{ format: texture.format }] };
    pass.setPipeline(this.#device.createRenderPipeline({ layout, vertex: this.#stage(0), fragment }));
    pass.draw(3);
    pass.end();
    return this.#read(encoder, PICTURE_BYTES, (buffer) =>
      encoder.copyTextureToBuffer({ texture }, { buffer, bytesPerRow: 4 * SIDE }, [SIDE, SIDE]),
    );
  }

  #stage(position: number): GPUProgrammableStage {
    return { module: this.#device.createShaderModule({ code: this.#pipeline.stages[position]?.code ?? '' }) };
  }

  #bind(pass: GPUComputePassEncoder | GPURenderPassEncoder, resources: Resources): GPUPipelineLayout {
    const { bindings } = this.#pipeline;
    const groups = Math.max(0, ...bindings.map(({ group }) => group + 1));
    const bindGroupLayouts = Array.from({ length: groups }, (_, group) => {
      const members = bindings.filter((binding) => binding.group === group);
      const layout = this.#device.createBindGroupLayout({ entries: members.map(({ entry }) => entry) });
      const entries = members.map(({ binding, users }) => {
        const name = users[0]?.[1] ?? '';
        const given = resources[name];
        if (!given) throw new Error(`With these options the shader binds ${name}, which the example does not have.`);
        return { binding, resource: given instanceof GPUBuffer ? { buffer: given } : given.createView() };
      });
      pass.setBindGroup(group, this.#device.createBindGroup({ layout, entries }));
      return layout;
    });
    return this.#device.createPipelineLayout({ bindGroupLayouts });
  }

  async #read(encoder: GPUCommandEncoder, size: number, copyTo: (copy: GPUBuffer) => void): Promise<ArrayBuffer> {
    const copy = this.#device.createBuffer({ size, usage: GPUBufferUsage.COPY_DST | GPUBufferUsage.MAP_READ });
    copyTo(copy);
    this.#device.queue.submit([encoder.finish()]);
    await copy.mapAsync(GPUMapMode.READ);
    return copy.getMappedRange().slice(0);
  }
}
