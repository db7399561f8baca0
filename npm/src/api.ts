/** What both builds export beside `load`. */

/// <reference lib="esnext.disposable" preserve="true" />

export type * from '../generated/types.js';
export { type ErrorKind, ShadeliftError } from './error.js';
export type { Device, HostChoice, Preset, Profile } from './host.js';
export type { WasmSource } from './instance.js';
export type { Bytes, Options } from './options.js';
export type { EntryPoint, Pipeline, PipelineBinding, Shadelift, ShaderFile, Translation } from './shadelift.js';
