/** A list box of any length. Only the rows in view exist. */

import { element } from './dom.js';

/** As `--code` has it in the style sheet. */
const ROW_HEIGHT = 20;
const SPARE_ROWS = 10;

export interface RowSource {
  fill(row: HTMLElement, index: number): void;
  choose(index: number): void;
}

export class Rows {
  readonly #box: HTMLElement;
  readonly #source: RowSource;
  readonly #sheet = element('div', { role: 'presentation' });
  #count = 0;
  #current = -1;

  constructor(box: HTMLElement, label: string, source: RowSource) {
    this.#box = Object.assign(box, { className: 'rows', role: 'listbox', tabIndex: 0, ariaLabel: label });
    this.#source = source;
    box.append(this.#sheet);
    box.addEventListener('scroll', () => this.draw());
    box.addEventListener('keydown', (event) => this.#press(event));
    box.addEventListener('click', ({ clientY }) => {
      const index = Math.floor((clientY - this.#sheet.getBoundingClientRect().top) / ROW_HEIGHT);
      if (index < this.#count) this.choose(index);
    });
    new ResizeObserver(() => this.draw()).observe(box);
  }

  /** Shows `count` new rows, the longest of which has `columns` characters. */
  reset(count: number, columns: number): void {
    this.#count = count;
    this.#current = -1;
    Object.assign(this.#sheet.style, { height: `${count * ROW_HEIGHT}px`, width: `${columns + 2}ch` });
    this.#box.scrollTo(0, 0);
    this.draw();
  }

  /** Makes a row the current one, and brings it into view. */
  moveTo(index: number): void {
    this.#current = index;
    const { scrollTop, clientHeight } = this.#box;
    const top = index * ROW_HEIGHT;
    if (top < scrollTop || top + ROW_HEIGHT > scrollTop + clientHeight) this.#box.scrollTop = top - clientHeight / 2;
    this.draw();
  }

  choose(index: number): void {
    this.moveTo(index);
    this.#source.choose(index);
  }

  draw(): void {
    const { scrollTop, clientHeight, id } = this.#box;
    const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const end = Math.min(this.#count, Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + SPARE_ROWS);
    const rows = Array.from({ length: end - first }, (_, position) => {
      const index = first + position;
      const row = element('div', {
        id: `${id}-${index}`,
        className: 'row',
        role: 'option',
        ariaSelected: String(index === this.#current),
        ariaPosInSet: String(index + 1),
        ariaSetSize: String(this.#count),
      });
      row.style.top = `${index * ROW_HEIGHT}px`;
      this.#source.fill(row, index);
      return row;
    });
    this.#sheet.replaceChildren(...rows);
    this.#box.setAttribute('aria-activedescendant', this.#current < 0 ? '' : `${id}-${this.#current}`);
  }

  #press(event: KeyboardEvent): void {
    const page = Math.floor(this.#box.clientHeight / ROW_HEIGHT);
    const steps: Record<string, number> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      End: this.#count,
      Home: -this.#count,
    };
    const step = steps[event.key];
    if (step === undefined || this.#count === 0) return;
    event.preventDefault();
    this.choose(Math.max(0, Math.min(this.#count - 1, this.#current + step)));
  }
}
