/** One of the three views of a shader. */

import type { Code } from './code.js';
import { element } from './dom.js';
import { Rows } from './rows.js';

const MOST_COLUMNS = 1000;
const LINE_NUMBER_COLUMNS = 8;
/** Splits a line into plain text, a comment, a number, plain text and so on. */
const TOKENS = /(\/\/.*|(?:^|\s);.*)|((?<![\w%.#])\d[\w.]*)/;

function colored(line: string): (Node | string)[] {
  const shown = line.length > MOST_COLUMNS ? `${line.slice(0, MOST_COLUMNS)}…` : line;
  return shown.split(TOKENS).flatMap((text: string | undefined, position) => {
    const className = [undefined, 'quiet', 'number'][position % 3];
    if (!text) return [];
    return className ? element('span', { className }, text) : text;
  });
}

export class Pane {
  readonly #rows: Rows;
  #code: Code = { lines: [], offsets: [] };
  #lit = new Set<number | undefined>();

  /** `choose` is told the offset of each line that the user picks. */
  constructor(box: HTMLElement, label: string, choose: (offset: number | undefined, pane: Pane) => void) {
    this.#rows = new Rows(box, label, {
      choose: (index) => choose(this.#code.offsets[index], this),
      fill: (row, index) => {
        row.dataset.line = String(index + 1);
        row.classList.toggle('lit', this.#lit.has(this.#code.offsets[index]));
        row.append(...colored(this.#code.lines[index] ?? ''));
      },
    });
  }

  get text(): string {
    return `${this.#code.lines.join('\n')}\n`;
  }

  show(code: Code = { lines: [], offsets: [] }): void {
    this.#code = code;
    this.#lit.clear();
    const columns = code.lines.reduce((most, line) => Math.max(most, line.length), 0);
    this.#rows.reset(code.lines.length, Math.min(columns, MOST_COLUMNS) + LINE_NUMBER_COLUMNS);
  }

  /** Lights the lines that come from the instructions at these offsets. */
  light(offsets: number[]): void {
    this.#lit = new Set(offsets);
    this.#rows.draw();
  }

  scrollToLit(): void {
    const first = this.#code.offsets.findIndex((offset) => this.#lit.has(offset));
    if (first >= 0) this.#rows.moveTo(first);
  }
}
