// Builds a pipeline from reflection, with no casts, and reports in the page's body.
import { load } from 'shadelift';

const bytes = await (await fetch(new URL('./histogram.dxbc', import.meta.url))).arrayBuffer();
const shadelift = await load();
const adapter = await navigator.gpu.requestAdapter();
if (!adapter) throw new Error('no WebGPU');

const { required_features, required_limits } = shadelift.translate(bytes, 'webgpu').reflection.webgpu;
const device = await adapter.requestDevice({ requiredFeatures: required_features, requiredLimits: required_limits });
const { code, reflection } = shadelift.translate(bytes, device, { resources: { u0: { format: 'rgba32uint' } } });
const layout = device.createBindGroupLayout({ entries: reflection.webgpu.bindings.map(({ entry }) => entry) });
await device.createComputePipelineAsync({
  layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
  compute: { module: device.createShaderModule({ code }) },
});

const worker = new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });
worker.onmessage = ({ data }) => {
  document.body.textContent = `done: the worker's code is ${data === code ? 'the same' : 'different'}`;
};
worker.postMessage({ bytes, host: shadelift.profile(device) });

export function mistakes(): void {
  // @ts-expect-error: there is no such option.
  shadelift.translate(bytes, 'webgpu', { stric: true });
  // @ts-expect-error: a wave has 32 or 64 lanes.
  shadelift.translate(bytes, 'webgpu', { rdna2: { wave_size: 16 } });
  // @ts-expect-error: SPIR-V is no string.
  device.createShaderModule({ code: shadelift.translate(bytes, 'vulkan').code });
}
