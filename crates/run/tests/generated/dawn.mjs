// Runs compute jobs on Dawn, the WebGPU of Chrome, with pipelines built from reflection alone.
// Each line of input is a request, and each line of output its answer: {contents} or {error}.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

// Unlike `import`, `resolve` searches NODE_PATH.
const { create, globals } = await import(createRequire(import.meta.url).resolve('webgpu'));
Object.assign(globalThis, globals);

// Dawn lives only while this is reachable.
globalThis.gpu = create([]);

/** The bytes that a job gives a buffer or a texture. */
function bytesOf(folder, { file, zeros, u32, f32 }) {
  if (file !== undefined) return readFileSync(join(folder, file));
  if (zeros !== undefined) return new Uint8Array(zeros);
  return new Uint8Array((u32 === undefined ? Float32Array.from(f32) : Uint32Array.from(u32)).buffer);
}

function createBuffer(device, bytes) {
  const { STORAGE, UNIFORM, COPY_SRC, COPY_DST } = GPUBufferUsage;
  const buffer = device.createBuffer({ size: bytes.length, usage: STORAGE | UNIFORM | COPY_SRC | COPY_DST });
  device.queue.writeBuffer(buffer, 0, bytes);
  return buffer;
}

function createTexture(device, { format, size }, bytes) {
  const usage = GPUTextureUsage.TEXTURE_BINDING | GPUTextureUsage.COPY_DST;
  const texture = device.createTexture({ format, size, usage });
  device.queue.writeTexture({ texture }, bytes, { bytesPerRow: bytes.length / size[1] }, size);
  return texture;
}

async function readBack(device, buffer) {
  const copy = device.createBuffer({ size: buffer.size, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
  const encoder = device.createCommandEncoder();
  encoder.copyBufferToBuffer(buffer, 0, copy, 0, buffer.size);
  device.queue.submit([encoder.finish()]);
  await copy.mapAsync(GPUMapMode.READ);
  return [...new Uint32Array(copy.getMappedRange())];
}

/** Dispatches a job, and gives its buffers by name. */
function dispatch(device, pipeline, { webgpu, job, folder }) {
  const buffers = Object.fromEntries(
    Object.entries(job.buffers).map(([name, buffer]) => [name, createBuffer(device, bytesOf(folder, buffer))]),
  );
  const resourceOf = (name) =>
    name in buffers
      ? { buffer: buffers[name] }
      : createTexture(device, job.textures[name], bytesOf(folder, job.textures[name])).createView();
  const entries = webgpu.bindings.map(({ name, entry }) => ({ binding: entry.binding, resource: resourceOf(name) }));
  const encoder = device.createCommandEncoder();
  const pass = encoder.beginComputePass();
  pass.setPipeline(pipeline);
  pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
  pass.dispatchWorkgroups(...job.workgroups);
  pass.end();
  device.queue.submit([encoder.finish()]);
  return buffers;
}

const devices = new Map();

/** A device with what reflection asks for, and no more. */
async function deviceFor({ required_features: requiredFeatures, required_limits: requiredLimits }) {
  const key = JSON.stringify([requiredFeatures, requiredLimits]);
  if (!devices.has(key)) {
    const adapter = await gpu.requestAdapter();
    if (!adapter) throw new Error('Dawn found no adapter: it needs a Vulkan driver such as lavapipe 26');
    devices.set(key, await adapter.requestDevice({ requiredFeatures, requiredLimits }));
  }
  return devices.get(key);
}

function createLayout(device, { bindings }) {
  const entries = bindings.map(({ entry }) => entry);
  return device.createPipelineLayout({ bindGroupLayouts: [device.createBindGroupLayout({ entries })] });
}

async function answer(request) {
  const device = await deviceFor(request.webgpu);
  device.pushErrorScope('validation');
  const module = device.createShaderModule({ code: request.code });
  const pipeline = device.createComputePipeline({ layout: createLayout(device, request.webgpu), compute: { module } });
  const buffers = dispatch(device, pipeline, request);
  const refusal = await device.popErrorScope();
  if (refusal) return { error: refusal.message };

  const contents = {};
  for (const [name, buffer] of Object.entries(buffers)) contents[name] = await readBack(device, buffer);
  return { contents };
}

for await (const line of createInterface({ input: process.stdin })) {
  const reply = await answer(JSON.parse(line)).catch((error) => ({ error: String(error) }));
  console.log(JSON.stringify(reply));
}
process.exit(0);
