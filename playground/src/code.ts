/** Text whose lines know their source instruction, by its byte offset in the input. */

import type { SourceLine } from '../../npm/src/api.js';

export interface Code {
  lines: string[];
  /** For each line. */
  offsets: (number | undefined)[];
}

function linesOf(text: string): string[] {
  return text.trimEnd().split('\n');
}

export function mapped(text: string, sourceMap: SourceLine[]): Code {
  const lines = linesOf(text);
  const offsets: Code['offsets'] = lines.map(() => undefined);
  for (const { line, offset } of sourceMap) offsets[line - 1] = offset;
  return { lines, offsets };
}

/** In the output, the offset 0 marks what comes from no instruction. */
export function fromWgsl(text: string, sourceMap: SourceLine[]): Code {
  return mapped(
    text,
    sourceMap.filter(({ offset }) => offset !== 0),
  );
}

/** An IR instruction ends with its offset, before any comment. */
export function fromIr(text: string): Code {
  const lines = linesOf(text);
  const offsets = lines.map((line) => Number(/^ [^;]* @(0x\w+)/.exec(line)?.[1]) || undefined);
  return { lines, offsets };
}

/** An `OpLine` gives the offset of what follows it. It is not shown. */
export function fromSpirv(text: string): Code {
  const code: Code = { lines: [], offsets: [] };
  let offset: number | undefined;
  for (const line of linesOf(text).filter((line) => !line.startsWith('; Generator'))) {
    const mark = /^OpLine %\d+ (\d+)/.exec(line);
    if (mark) {
      offset = Number(mark[1]) || undefined;
      continue;
    }
    if (line === 'OpFunctionEnd') offset = undefined;
    code.lines.push(line);
    code.offsets.push(offset);
  }
  return code;
}

/**
 * The offsets of the output's lines that hold the instruction at `offset`.
 *
 * WGSL folds many instructions into one expression. Those are found by following their values through the IR.
 */
export function holders(offset: number, ir: Code, output: Code): number[] {
  const written = new Set(output.offsets);
  if (written.has(offset)) return [offset];
  const [values, found] = [new Set<string>(), new Set<number>()];
  ir.lines.forEach((line, index) => {
    if (line.startsWith('function')) values.clear();
    const own = ir.offsets[index];
    if (own !== offset && !line.match(/%\d+/g)?.some((value) => values.has(value))) return;
    const result = /^ *(%\d+) =/.exec(line)?.[1];
    if (own !== undefined && written.has(own)) found.add(own);
    else if (result) values.add(result);
  });
  return [...found];
}
