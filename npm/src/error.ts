/** Whose fault an error is: the input's or the options', the host's, a stated limit's, or shadelift's. */
export type ErrorKind = 'malformed' | 'unsupported' | 'limit' | 'internal';

export interface Details {
  kind: ErrorKind;
  message: string;
  offset?: number | null;
  instruction?: string | null;
}

/** Why a shader was refused, and where. Its message says all of that. */
export class ShadeliftError extends Error {
  override readonly name = 'ShadeliftError';
  readonly kind: ErrorKind;
  /** The byte offset in the input. */
  readonly offset: number | null;
  /** The source instruction, as the disassembler prints it. */
  readonly instruction: string | null;

  constructor({ kind, message, offset, instruction }: Details, options?: { cause: unknown }) {
    super(message, options);
    this.kind = kind;
    this.offset = offset ?? null;
    this.instruction = instruction ?? null;
  }
}
