/** Shows what a translation needs from its host. */

import type { Binding, Note, Reflection } from '../../npm/src/api.js';
import { element, quoted } from './dom.js';

/** The name of a variant, which is a string or an object with one key. */
function variant(value: string | object): string {
  return (typeof value === 'string' ? value : Object.keys(value).join()).replaceAll('_', ' ');
}

function bindingRow({ name, label, group, binding, kind, role, access, count }: Binding): HTMLElement {
  const holds = [
    variant(kind),
    count !== null && `array of ${count || 'any length'}`,
    role !== 'source' && variant(role),
  ];
  const cells = [
    label ? `${name} (${label})` : name,
    group,
    binding,
    holds.filter(Boolean).join(', '),
    variant(access),
  ];
  return element('tr', {}, ...cells.map((cell) => element('td', {}, String(cell))));
}

function noteItem({ message, offset }: Note, light: (offset: number) => void): HTMLElement {
  const button = offset ? [element('button', { type: 'button', onclick: () => light(offset) }, 'Show')] : [];
  return element('li', {}, ...quoted(`${message[0]?.toUpperCase()}${message.slice(1)}. `), ...button);
}

/** `light` shows the instruction that a note is about. */
export function describe(reflection: Reflection, light: (offset: number) => void): HTMLElement[] {
  const { bindings, notes, webgpu, features } = reflection;
  const heads = ['Name', 'Group', 'Binding', 'Kind', 'Access'].map((head) => element('th', {}, head));
  const limits = Object.entries(webgpu?.required_limits ?? {}).map(([name, least]) => `${name} ≥ ${least}`);
  const needs = [...(webgpu?.required_features ?? features), ...limits];
  return [
    bindings.length > 0
      ? element('table', {}, element('tr', {}, ...heads), ...bindings.map(bindingRow))
      : element('p', { className: 'quiet' }, 'It binds nothing.'),
    element(
      'ul',
      {},
      ...(needs.length > 0 ? [element('li', {}, `The device needs ${needs.join(', ')}.`)] : []),
      ...notes.map((note) => noteItem(note, light)),
    ),
  ];
}
