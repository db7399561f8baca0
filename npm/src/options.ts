/** What goes in beside the host: bytes and options. */

import type { Options as AllOptions } from '../generated/types.js';

/** A shader file's contents. */
export type Bytes = ArrayBuffer | ArrayBufferView;

type Optional<T> = T extends unknown[]
  ? { [Index in keyof T]: Optional<T[Index]> }
  : { [Key in keyof T]?: Optional<T[Key]> };

/** What the bytecode omits, and how the output is wanted. Every field has a default. */
export type Options = Optional<AllOptions>;

export function asBytes(bytes: Bytes): Uint8Array {
  if (ArrayBuffer.isView(bytes)) return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  // Not `instanceof`, which fails for a buffer from another frame or sandbox.
  if (Object.prototype.toString.call(bytes) === '[object ArrayBuffer]') return new Uint8Array(bytes);
  throw new TypeError('a shader must be given as an ArrayBuffer or a view of one, such as a Uint8Array');
}

/** Options may also be given as their JSON, which keeps integers past 2 ** 53 whole. */
export function asJson(options: Options | string): string {
  return typeof options === 'string' ? options : JSON.stringify(options);
}
