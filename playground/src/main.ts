/** The page: its controls, and what it shows of the open shader. */

import { wrap } from 'comlink';
import wasm from '../../npm/generated/playground_bg.wasm?url';
import type { Options, Preset } from '../../npm/src/api.js';
import { holders } from './code.js';
import { download, element, find, messageOf, quoted } from './dom.js';
import { EXAMPLES, type Example } from './examples.js';
import { Gpu } from './gpu.js';
import { Library } from './library.js';
import { Pane } from './pane.js';
import { describe } from './reflection.js';
import type { Service, View } from './worker.js';
import ShadeliftWorker from './worker.js?worker&inline';

const TYPING_MILLISECONDS = 300;
const FORMAT_NAMES: Record<string, string> = { dxbc: 'DXBC', rdna2: 'RDNA2', air: 'Metal AIR', ir: 'IR' };

const service = wrap<Service>(new ShadeliftWorker());
const started = service.start(wasm);
const exampleChoice = find<HTMLSelectElement>('#example');
const hostChoice = find<HTMLSelectElement>('#host');
const optionsText = find<HTMLTextAreaElement>('#options');
const lowered = find<HTMLInputElement>('#lowered');
const fileInput = find<HTMLInputElement>('#files');
const library = new Library(() => update());
const panes = {
  source: new Pane(find('#source'), 'Disassembly', light),
  ir: new Pane(find('#ir'), 'IR', light),
  output: new Pane(find('#output'), 'Output', light),
};

let shader: { name: string; contents: Promise<Blob>; example?: Example } | undefined;
/** What the worker last opened and listed. */
let listed: { shader: typeof shader; options: string; format?: string } | undefined;
let view: View = {};
let isWorking = false;
let isStale = false;

/** Lights what comes from one instruction in every pane, and scrolls to it in all but `origin`. */
function light(offset: number | undefined, origin?: Pane): void {
  const { ir, output } = view;
  for (const pane of Object.values(panes)) {
    if (offset === undefined) pane.light([]);
    else pane.light(pane === panes.output && ir && output ? holders(offset, ir, output) : [offset]);
    if (pane !== origin) pane.scrollToLit();
  }
}

function typedOptions(): Options {
  try {
    const options = JSON.parse(optionsText.value.trim() || '{}');
    if (options?.constructor !== Object) throw new Error('they must be an object');
    return options;
  } catch (error) {
    throw new Error(`The options cannot be read: ${messageOf(error)}`);
  }
}

function chosenOptions(): Options {
  const entry = library.chosen?.name;
  return { ...(entry && { entry }), ...typedOptions() };
}

async function translate(): Promise<View> {
  const [current, options] = [shader, optionsText.value];
  if (!current) return {};
  await started;
  if (listed?.shader !== current) {
    library.show([]);
    await service.open(await current.contents);
  }
  if (listed?.shader !== current || listed.options !== options || !listed.format) {
    listed = { shader: current, options };
    const { format, entries } = await service.list(typedOptions());
    listed.format = format;
    library.show(entries);
  }
  return service.view(hostChoice.value as Preset, chosenOptions(), lowered.checked);
}

/** Brings the page up to date. Whatever changes meanwhile is taken up in one more round. */
async function update(): Promise<void> {
  isStale = true;
  if (isWorking) return;
  isWorking = true;
  find('main').ariaBusy = 'true';
  find('#status').textContent = `Translating ${shader?.name}…`;
  while (isStale) {
    isStale = false;
    view = await translate().catch((error) => ({ error: { message: messageOf(error), offset: null } }));
  }
  isWorking = false;
  show();
  find('main').ariaBusy = 'false';
}

function show(): void {
  const { translation, error, milliseconds } = view;
  const facts = [shader?.name, FORMAT_NAMES[listed?.format ?? ''], library.chosen?.name, library.chosen?.stage];
  if (translation) facts.push(`translated in ${milliseconds?.toFixed(1)} ms`, 'pick a line to see what matches it');
  find('#status').textContent = facts.filter(Boolean).join(' · ');
  find('#error').replaceChildren(...quoted(error?.message ?? ''));
  find('#as-raw').hidden = !error?.message.includes('raw RDNA2 code');
  find('#output-title').textContent = hostChoice.value.startsWith('vulkan') ? 'SPIR-V' : 'WGSL';
  for (const part of ['source', 'ir', 'output'] as const) {
    panes[part].show(view[part]);
    find<HTMLButtonElement>(`#save-${part}`).disabled = !view[part];
  }
  light(error?.offset ?? undefined);
  find('#reflection').replaceChildren(...(translation ? describe(translation.reflection, light) : []));
  find<HTMLButtonElement>('#save-reflection').disabled = !translation;
  find<HTMLButtonElement>('#run').disabled = !(translation && shader?.example);
  say(
    shader?.example
      ? 'Run this example to see what it computes.'
      : 'Only the examples run here: they come with inputs.',
  );
}

function say(text: string, className = 'quiet'): void {
  find('#result').replaceChildren(element('p', { className }, text));
}

async function run(): Promise<void> {
  const [example, ran] = [shader?.example, view];
  if (!example) return;
  say('Running…');
  try {
    const stage = async (url: string, options: Options) => ({ bytes: await (await fetch(url)).arrayBuffer(), options });
    const vertex = example.vertexUrl ? [await stage(example.vertexUrl, {})] : [];
    const pipeline = await service.link([...vertex, await stage(example.url, chosenOptions())]);
    const pictures = await Gpu.with(pipeline, (gpu) => example.run(gpu, pipeline));
    if (view !== ran) return;
    say(example.caption);
    find('#result').prepend(element('div', { className: 'pictures' }, ...pictures));
  } catch (error) {
    if (view === ran) say(messageOf(error), 'error');
  }
}

function openExample(): void {
  const example = EXAMPLES[Number(exampleChoice.value)];
  if (!example) return;
  shader = { name: example.name, contents: fetch(example.url).then((response) => response.blob()), example };
  optionsText.value = example.options;
  update();
}

/** The file itself, or both halves of an RDNA2 program if they are among `files`. */
async function contentsOf(file: File, files: File[]): Promise<Blob> {
  const half = (ending: string) => files.find(({ name }) => name === file.name.replace(/_(front|back)\.sb$/, ending));
  const [front, back] = [half('_front.sb'), half('_back.sb')];
  if (!front || !back || front === back) return file;
  await started;
  return service.joinHalves(front, back);
}

/** A `.json` file is taken as the options. Without one they are cleared, unless the same shader comes again. */
async function openFiles(files: File[]): Promise<void> {
  const optionsFile = files.find(({ name }) => name.endsWith('.json'));
  const file = files.find(({ name }) => !name.endsWith('.json'));
  if (!file && !optionsFile) return;
  find('main').ariaBusy = 'true';
  if (optionsFile || file?.name !== shader?.name) optionsText.value = (await optionsFile?.text()) ?? '';
  if (file) {
    shader = { name: file.name, contents: contentsOf(file, files) };
    exampleChoice.value = '';
  }
  update();
}

function save(extension: string, contents: BlobPart | undefined): void {
  const stem = library.chosen?.name || shader?.name.replace(/\.\w+$/, '');
  if (contents) download(`${stem}.${extension}`, contents);
}

const clicks: Record<string, () => void> = {
  open: () => fileInput.click(),
  run,
  'as-raw': () => {
    optionsText.value = JSON.stringify({ ...typedOptions(), rdna2: { target: 'gfx1013', wave_size: 64 } }, null, 2);
    update();
  },
  'save-source': () => save('txt', panes.source.text),
  'save-ir': () => save('ir', panes.ir.text),
  'save-output': () => save(view.translation?.reflection.webgpu ? 'wgsl' : 'spv', view.translation?.code),
  'save-reflection': () => save('reflection.json', JSON.stringify(view.translation?.reflection, null, 2)),
};
for (const [id, click] of Object.entries(clicks)) find(`#${id}`).addEventListener('click', click);

let typing: number | undefined;
optionsText.addEventListener('input', () => {
  find('main').ariaBusy = 'true';
  clearTimeout(typing);
  typing = window.setTimeout(update, TYPING_MILLISECONDS);
});
exampleChoice.addEventListener('change', openExample);
hostChoice.addEventListener('change', update);
lowered.addEventListener('change', update);
fileInput.addEventListener('change', () => {
  openFiles(Array.from(fileInput.files ?? []));
  // So that choosing the same file again is a change.
  fileInput.value = '';
});
document.addEventListener('dragover', (event) => {
  event.preventDefault();
  document.body.classList.add('dragging');
});
document.addEventListener('dragleave', () => document.body.classList.remove('dragging'));
document.addEventListener('drop', (event) => {
  event.preventDefault();
  document.body.classList.remove('dragging');
  openFiles(Array.from(event.dataTransfer?.files ?? []));
});

exampleChoice.append(
  ...EXAMPLES.map(({ title }, index) => element('option', { value: String(index) }, title)),
  element('option', { value: '', hidden: true }, 'Your file'),
);
openExample();
