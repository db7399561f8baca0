/** The `GPUFeatureName`s that an output may need. */
export type WebGpuFeature =
  'clip-distances' | 'dual-source-blending' | 'primitive-index' | 'shader-f16' | 'subgroups' | 'texture-formats-tier1';

/** The formats that are a `GPUTextureFormat`. */
export type WebGpuFormat = Exclude<Format, `rgb32${string}` | 'b5g6r5unorm' | 'bgr5a1unorm' | 'bgra4unorm'>;
