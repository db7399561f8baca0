/** The list of a file's entry points, and its filter. */

import type { EntryPoint } from '../../npm/src/api.js';
import { element, find } from './dom.js';
import { Rows } from './rows.js';

export class Library {
  readonly #filter = find<HTMLInputElement>('#filter');
  readonly #rows: Rows;
  #all: EntryPoint[] = [];
  #shown: EntryPoint[] = [];
  chosen: EntryPoint | undefined;

  constructor(changed: () => void) {
    this.#rows = new Rows(find('#entries'), 'Entry points', {
      choose: (index) => {
        this.chosen = this.#shown[index];
        this.#rows.draw();
        changed();
      },
      fill: (row, index) => {
        const entry = this.#shown[index];
        row.classList.toggle('lit', entry === this.chosen);
        row.title = entry?.name ?? '';
        row.append(row.title, element('span', { className: 'quiet' }, ` ${entry?.stage}`));
      },
    });
    this.#filter.addEventListener('input', () => this.#list());
    this.#filter.addEventListener('keydown', ({ key }) => {
      if (!['Enter', 'ArrowDown'].includes(key) || this.#shown.length === 0) return;
      find('#entries').focus();
      this.#rows.choose(0);
    });
  }

  /** Keeps the choice if the entry point is still there. Otherwise it falls on the first. */
  show(entries: EntryPoint[]): void {
    this.#all = entries;
    const kept = entries.find(({ name }) => name === this.chosen?.name);
    if (!kept) this.#filter.value = '';
    this.chosen = kept ?? entries[0];
    find('#library').hidden = entries.length < 2;
    this.#list();
  }

  #list(): void {
    const words = this.#filter.value.toLowerCase().split(/\s+/);
    this.#shown = this.#all.filter(({ name, stage }) => {
      const text = `${name} ${stage}`.toLowerCase();
      return words.every((word) => text.includes(word));
    });
    const [shown, all] = [this.#shown, this.#all].map(({ length }) => length.toLocaleString('en'));
    find('#entry-count').textContent = shown === all ? `${all}` : `${shown} of ${all}`;
    const columns = this.#shown.reduce((most, { name, stage }) => Math.max(most, name.length + stage.length + 1), 0);
    this.#rows.reset(this.#shown.length, columns);
    if (this.chosen && this.#shown.includes(this.chosen)) this.#rows.moveTo(this.#shown.indexOf(this.chosen));
  }
}
