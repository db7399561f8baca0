import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { load as loadSmall } from '../dist/dxbc.js';
import { load, ShadeliftError } from '../dist/index.js';
import { guarded } from '../dist/instance.js';
import * as glue from '../generated/everything.js';

const example = (name) => readFileSync(new URL(`../../examples/${name}`, import.meta.url));
const histogram = example('histogram.dxbc');
const shadelift = await load();

test('the host decides the target', () => {
  assert.equal(shadelift.translate(histogram, 'vulkan').code[0], 0x07230203);
  const { code, reflection } = shadelift.translate(histogram, { api: 'webgpu', features: [] });
  assert.match(code, /@compute/);
  assert.deepEqual(reflection.workgroup_size, [16, 16, 1]);
});

test('the library has the version of the package', () => {
  assert.equal(shadelift.version, JSON.parse(readFileSync(new URL('../package.json', import.meta.url))).version);
});

test('a view into a larger buffer is read from its own start', () => {
  const padded = new Uint8Array([9, 9, 9, ...histogram, 9]);
  const view = new DataView(padded.buffer, 3, histogram.length);
  assert.deepEqual(shadelift.translate(view, 'chrome'), shadelift.translate(histogram, 'chrome'));
});

test("a device's features and limits become its profile", () => {
  const limits = {
    maxComputeInvocationsPerWorkgroup: 128,
    maxComputeWorkgroupSizeX: 128,
    maxComputeWorkgroupSizeY: 128,
    maxComputeWorkgroupSizeZ: 64,
    maxComputeWorkgroupStorageSize: 16384,
    maxStorageBuffersPerShaderStage: 8,
    maxUniformBufferBindingSize: 2 ** 40,
    minStorageBufferOffsetAlignment: 256,
  };
  const device = { features: new Set(['shader-f16']), limits };
  const { features } = shadelift.profile(device);
  assert.ok(features.includes('float16') && !features.includes('subgroups'));
  assert.throws(() => shadelift.translate(histogram, device), { kind: 'unsupported' });

  assert.ok(!features.includes('compatibility_mode'));
  const compatible = { features: new Set(), limits: { ...limits, maxStorageBuffersInVertexStage: 0 } };
  const reduced = shadelift.profile(compatible).features;
  assert.ok(reduced.includes('compatibility_mode') && !reduced.includes('sample_shading'));
});

test('an open library lists and translates each entry point', () => {
  const file = shadelift.open(example('ripples.ll'));
  assert.equal(file.format(), 'air');
  assert.deepEqual(file.entryPoints(), [
    { name: 'ripples', stage: 'compute' },
    { name: 'checkers', stage: 'compute' },
  ]);
  assert.equal(file.translate('chrome', { entry: 'checkers' }).reflection.name, 'checkers');
  assert.match(file.disassemble().text, /define void @ripples/);
  file.close();
  assert.throws(() => file.entryPoints(), /closed/);
});

test('linked stages share one layout', () => {
  const stages = ['vertex', 'pixel'].map((stage) => ({ bytes: example(`fractal.${stage}.dxbc`) }));
  const { bindings } = shadelift.link(stages, 'chrome');
  assert.deepEqual(
    bindings.map(({ users, entry }) => [...users[0], entry.binding, entry.visibility]),
    [
      ['vertex', 'runtime_data', 0, 1],
      ['pixel', 'cb0', 1, 2],
    ],
  );
});

test('an error has a kind, an offset and an instruction', () => {
  // s_nop 0; s_getreg_b32 s0, hwreg(HW_REG_TRAPSTS); s_endpgm
  const code = new Uint32Array([0xbf800000, 0xb900f803, 0xbf810000]);
  const expected = { name: 'ShadeliftError', kind: 'unsupported', offset: 4, instruction: /^s_getreg_b32/ };
  assert.throws(() => shadelift.translate(code, 'chrome', { rdna2: {} }), expected);
  assert.throws(() => shadelift.translate(histogram.subarray(0, 100), 'chrome'), ShadeliftError);
  assert.throws(() => shadelift.translate(histogram, 'chrome', { stric: true }), /unknown field `stric`/);
  assert.throws(() => shadelift.translate(histogram, 'firefox'), /one of vulkan/);
  assert.throws(() => shadelift.translate('histogram.dxbc', 'chrome'), TypeError);
  assert.throws(() => shadelift.translate(histogram), TypeError);
});

test('a trap is an internal error, after which it works again', () => {
  const file = shadelift.open(histogram);
  const trap = () => {
    throw new WebAssembly.RuntimeError('unreachable');
  };
  assert.throws(() => guarded(glue, trap), { kind: 'internal' });
  assert.throws(() => file.entryPoints(), /closed/);
  file.close();
  assert.match(shadelift.translate(histogram, 'chrome').code, /@compute/);
});

test('memory that a huge file took is given back once no file is open', () => {
  // The files that earlier tests left open go with the instance.
  assert.throws(() =>
    guarded(glue, () => {
      throw new WebAssembly.RuntimeError('unreachable');
    }),
  );
  const file = shadelift.open(histogram);
  shadelift.open(new Uint8Array(100 << 20)).close();
  assert.ok(glue.memory_pages() > 1600);
  assert.equal(file.entryPoints().length, 1);
  file.close();
  assert.ok(glue.memory_pages() < 100);
  assert.match(shadelift.translate(histogram, 'chrome').code, /@compute/);
});

test('the small build gives the same WGSL, and says what it leaves out', async () => {
  const small = await loadSmall();
  assert.deepEqual(small.translate(histogram, 'chrome'), shadelift.translate(histogram, 'chrome'));
  assert.throws(() => small.translate(histogram, 'vulkan'), /this build/);
  assert.throws(() => small.translate(example('ripples.ll'), 'chrome'), /this build/);
});
