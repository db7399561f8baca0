/** The three ways to name a host: a preset, a profile, or a WebGPU device. */

import type { Api, Feature, Host, HostLimits, WebGpuFeature } from '../generated/types.js';
import type { Glue } from './instance.js';

export type WebGpuPreset = 'webgpu' | 'chrome' | 'wgpu';
export type VulkanPreset = 'vulkan' | 'vulkan-guarded' | 'vulkan1.1' | 'vulkan1.2' | 'vulkan1.3';
export type Preset = WebGpuPreset | VulkanPreset;

/** What a host can do. The output uses no feature that is left out. */
export interface Profile {
  version?: 1;
  api: Api;
  features: Feature[];
  limits?: Partial<HostLimits>;
}

/** What is read of a `GPUDevice`. */
export interface Device {
  readonly features: { has(name: string): boolean };
  readonly limits: Readonly<Record<DeviceLimit, number>>;
  readonly adapterInfo?: { readonly subgroupMinSize?: number; readonly subgroupMaxSize?: number };
}

type DeviceLimit =
  | `maxComputeWorkgroupSize${'X' | 'Y' | 'Z'}`
  | 'maxComputeInvocationsPerWorkgroup'
  | 'maxComputeWorkgroupStorageSize'
  | 'maxStorageBuffersPerShaderStage'
  | 'maxUniformBufferBindingSize'
  | 'minStorageBufferOffsetAlignment';

export type HostChoice = Preset | Profile | Device;

const FEATURES: Record<WebGpuFeature, Feature[]> = {
  'clip-distances': ['clip_distances'],
  'dual-source-blending': ['dual_source_blending'],
  'primitive-index': ['primitive_index'],
  'shader-f16': ['float16'],
  subgroups: ['subgroups', 'subgroups_directive'],
  'texture-formats-tier1': ['extended_storage_formats'],
};

/** The extensions of WGSL that this browser has, where there is one to ask. */
function language(): { has(name: string): boolean } | undefined {
  type Browser = { navigator?: { gpu?: { wgslLanguageFeatures?: ReadonlySet<string> } } };
  return (globalThis as Browser).navigator?.gpu?.wgslLanguageFeatures;
}

/** A device's feature is of no use to the output without its extension of the language. */
const EXTENSIONS: Record<string, string> = {
  subgroups: 'subgroup_id',
  'texture-formats-tier1': 'texture_formats_tier1',
};

const ONLY_IN_CORE: Feature[] = ['sample_shading', 'cube_arrays'];

function profileOf({ features, limits, adapterInfo }: Device, minimal: Host): Profile {
  const isSpelled = (extension?: string) => !extension || (language()?.has(extension) ?? true);
  const optional = Object.entries(FEATURES).flatMap(([name, ours]) =>
    features.has(name) && isSpelled(EXTENSIONS[name]) ? ours : [],
  );
  // A browser from before the compatibility mode has neither that feature nor this limit.
  const isCore = features.has('core-features-and-limits') || !('maxStorageBuffersInVertexStage' in limits);
  const basic: Feature[] = isCore
    ? minimal.features
    : [...minimal.features.filter((feature) => !ONLY_IN_CORE.includes(feature)), 'compatibility_mode'];
  const [smallest, largest] = minimal.limits.subgroup_sizes;
  return {
    api: 'webgpu',
    features: [...basic, ...optional],
    limits: {
      workgroup_threads: limits.maxComputeInvocationsPerWorkgroup,
      workgroup_size: [
        limits.maxComputeWorkgroupSizeX,
        limits.maxComputeWorkgroupSizeY,
        limits.maxComputeWorkgroupSizeZ,
      ],
      workgroup_bytes: limits.maxComputeWorkgroupStorageSize,
      uniform_buffer_bytes: Math.min(limits.maxUniformBufferBindingSize, 2 ** 32 - 1),
      storage_buffer_alignment: limits.minStorageBufferOffsetAlignment,
      storage_buffers: limits.maxStorageBuffersPerShaderStage,
      subgroup_sizes: [adapterInfo?.subgroupMinSize || smallest, adapterInfo?.subgroupMaxSize || largest],
    },
  };
}

/** The name of a preset or the JSON of a profile, which is what the WebAssembly takes. */
export function hostText(glue: Glue, host: HostChoice): string {
  if (typeof host === 'string') return host;
  if (!host?.features) throw new TypeError('a host must be the name of a preset, a profile, or a GPUDevice');
  const isDevice = 'has' in host.features;
  return JSON.stringify(isDevice ? profileOf(host as Device, JSON.parse(glue.host('webgpu'))) : host);
}
