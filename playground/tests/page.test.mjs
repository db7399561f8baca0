// The built page, opened from the disk in headless Chromium.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, afterEach, before, test } from 'node:test';
import { load } from '../../npm/dist/index.js';
import { launch } from '../../npm/tests/browser.mjs';

const SIDE = 256;
const example = (name) => readFileSync(new URL(`../../examples/${name}`, import.meta.url));
const faults = [];
let browser;
let page;

before(async () => {
  browser = await launch();
  page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  page.setDefaultTimeout(120_000);
  page.on('pageerror', (error) => faults.push(error));
  page.on('request', (request) => /^https?:/.test(request.url()) && faults.push(request.url()));
  await page.goto(new URL('../dist/index.html', import.meta.url).href);
  await settled();
});

afterEach(() => assert.deepEqual(faults.splice(0), []));
after(() => browser.close());

const settled = () => page.waitForSelector('main[aria-busy="false"]');
const lit = async (pane) => (await page.locator(`#${pane} .lit`).allTextContents()).join('\n');

async function choose(list, choice) {
  await page.selectOption(list, choice);
  await settled();
}

async function drop(name, bytes) {
  const dataTransfer = await page.evaluateHandle(
    ([name, base64]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))], name));
      return transfer;
    },
    [name, Buffer.from(bytes).toString('base64')],
  );
  await page.dispatchEvent('body', 'drop', { dataTransfer });
  await settled();
}

/** Runs an example, and gives a function from a place in its picture to its red, green and blue. */
async function run(label) {
  await choose('#example', { label });
  await page.click('#run');
  await page.waitForSelector('#result canvas, #result .error');
  assert.deepEqual(await page.locator('#result .error').allTextContents(), []);
  const pixels = await page.$eval('canvas', (canvas) => [...canvas.getContext('2d').getImageData(0, 0, 256, 256).data]);
  return (x, y) => pixels.slice(4 * (y * SIDE + x), 4 * (y * SIDE + x) + 3);
}

function* places() {
  for (let index = 0; index < SIDE * SIDE; index++) yield [index % SIDE, Math.floor(index / SIDE)];
}

/** `formula` gives the colour at a place, or nothing where rounding decides it. */
function assertPicture(picture, formula) {
  const known = [...places()].filter((place) => formula(...place));
  assert.ok(known.length > (SIDE * SIDE) / 3);
  const isWrong = (place) =>
    formula(...place).some((level, channel) => Math.abs(picture(...place)[channel] - level) > 2);
  assert.deepEqual(known.filter(isWrong).slice(0, 5), []);
}

test('the histogram counts what the CPU counts', async () => {
  const picture = await run('Histogram (DXBC compute)');
  const titles = await page.$$eval('.histogram div', (bars) => bars.map(({ title }) => title));
  const counts = titles.map((title) => Number(/(\d+) pixels/.exec(title)[1]));
  const toLinear = (level) => (level <= 0.04045 ? level / 12.92 : ((level + 0.055) / 1.055) ** 2.4);
  // A pixel on the edge between two bins may fall in either.
  const [certain, possible] = [Array(64).fill(0), Array(64).fill(0)];
  for (const place of places()) {
    const [red, green, blue] = picture(...place).map((level) => toLinear(level / 255));
    const bin = (64 * (Math.log(0.2126 * red + 0.7152 * green + 0.0722 * blue) + 6)) / 6;
    const [low, high] = [bin - 1e-3, bin + 1e-3].map((edge) => Math.max(0, Math.min(63, Math.floor(edge))));
    for (const each of new Set([low, high])) possible[each] += 1;
    if (low === high) certain[low] += 1;
  }
  assert.equal(
    counts.reduce((sum, count) => sum + count),
    SIDE * SIDE,
  );
  assert.ok(certain.filter(Boolean).length > 32);
  assert.deepEqual(
    counts.filter((count, bin) => count < certain[bin] || count > possible[bin]),
    [],
  );
});

test('the fractal is the one that its HLSL draws', async () => {
  assertPicture(await run('Fractal (DXBC pixel)'), (column, row) => {
    let [x, y, rounds] = [((column + 0.5) / 128 - 1) * 1.2, (1 - (row + 0.5) / 128) * 1.2, 0];
    for (; rounds < 20 && x * x + y * y < 64; rounds++) [x, y] = [x * x - y * y - 0.8, 2 * x * y + 0.156];
    if (rounds === 20 || x * x + y * y < 65 || x * x + y * y > 3500) return undefined;
    const shade = Math.sqrt(rounds / 256);
    return [shade * shade, shade * 0.8, Math.sqrt(shade) * 0.7].map((level) => 255 * level);
  });
});

test('the rings are those that the RDNA2 code paints', async () => {
  assertPicture(await run('Rings (RDNA2 compute)'), (x, y) => {
    const distance = Math.hypot(x - 128, y - 128);
    if (Math.abs(distance - 120) < 0.01) return undefined;
    return distance > 120
      ? [0x10, 0x20, 0x40]
      : [100 + 100 * Math.cos((Math.PI * distance) / 8), 2 * distance - 1, 0x90];
  });
});

test('the ripples are those that the Metal kernel paints', async () => {
  assertPicture(await run('Ripples (Metal kernels)'), (x, y) => {
    const wave = (source) => Math.cos(0.375 * Math.hypot(x - source, y - 128));
    return [0x20, 128 + 60 * (wave(88) + wave(168)), 0xc8];
  });
});

test('the keyboard lights matching lines, in WGSL and in SPIR-V', async () => {
  await choose('#example', { label: 'Rings (RDNA2 compute)' });
  for (const [host, store] of [
    ['vulkan', /OpStore/],
    ['chrome', /] = /],
  ]) {
    await choose('#host', host);
    await page.focus('#source');
    await page.keyboard.press('End');
    await page.keyboard.press('ArrowUp');
    assert.match(await lit('source'), /^buffer_store_dword[^\n]*$/);
    assert.match(await lit('ir'), /write_element/);
    assert.match(await lit('output'), store);
  }
});

test('an instruction inside an expression lights that expression, in both colour schemes', async () => {
  await page.getByText('v_mul_f32_e32 v1, v1, v1').click({ position: { x: 80, y: 5 } });
  assert.match(await lit('output'), /\*/);
  const colors = new Set(['rgba(0, 0, 0, 0)']);
  for (const colorScheme of ['dark', 'light']) {
    await page.emulateMedia({ colorScheme });
    colors.add(await page.$eval('#output .lit', (row) => getComputedStyle(row).backgroundColor));
  }
  assert.equal(colors.size, 3);
});

test('a dropped file is translated, and downloads as the package gives it', async () => {
  const bytes = example('fractal.vertex.dxbc');
  await drop('mine.dxbc', bytes);
  assert.match(await page.textContent('#status'), /mine.dxbc · DXBC · vertex/);
  await choose('#host', 'vulkan');
  const [download] = await Promise.all([page.waitForEvent('download'), page.click('#save-output')]);
  assert.equal(download.suggestedFilename(), 'mine.spv');
  const { code } = (await load()).translate(bytes, 'vulkan');
  assert.deepEqual(readFileSync(await download.path()), Buffer.from(code.buffer));
});

test('a refusal names its cause, and raw code is one click away', async () => {
  await drop('<b>source.hlsl', example('histogram.hlsl'));
  assert.match(await page.textContent('#error'), /shader source text/);
  assert.match(await page.textContent('#status'), /^<b>source/);
  await drop('rings.bin', example('rings.bin'));
  await page.click('#as-raw');
  await settled();
  assert.match(await page.textContent('#source'), /v_sqrt_f32/);
  await page.fill('#options', '{ "rdna2": ');
  await settled();
  assert.match(await page.textContent('#error'), /options cannot be read/);
});

test('options stay when a shader comes again, and messages show code as code', async () => {
  await drop('again.dxbc', example('fractal.vertex.dxbc'));
  await page.fill('#options', '{ "flip_x": true }');
  await settled();
  await drop('again.dxbc', example('fractal.vertex.dxbc'));
  assert.equal(await page.locator('#error code').first().textContent(), 'flip_x');
  await drop('other.dxbc', example('fractal.vertex.dxbc'));
  assert.equal(await page.inputValue('#options'), '');
});

test('the halves of an RDNA2 program are joined, in either order', async () => {
  // OpenAGC files with no registers and one instruction: s_setpc_b64 s[6:7], and s_endpgm.
  const half = (name, kind, instruction) => {
    const buffer = Buffer.alloc(0x64);
    buffer.write('1234\x18');
    [buffer[0x10], buffer[0x5a]] = [0x60, kind];
    buffer.writeUInt32LE(instruction, 0x60);
    return { name, mimeType: 'application/octet-stream', buffer };
  };
  await page.setInputFiles('#files', [half('a_back.sb', 6, 0xbf810000), half('a_front.sb', 4, 0xbe802006)]);
  await settled();
  assert.match(await page.textContent('#status'), /RDNA2 · .*translated/);
  assert.match(await page.textContent('#source'), /s_setpc_b64.*s_endpgm/s);
});

test('a large library draws only the rows in view, and can be filtered', async () => {
  const numbers = Array.from({ length: 2000 }, (_, number) => number + 1);
  const kernels = numbers.map((it) => `define void @k${it}() {\n  ret void\n}\n!${it} = !{ptr @k${it}, !0, !0}\n`);
  const list = `!0 = !{}\n!air.kernel = !{${numbers.map((number) => `!${number}`)}}\n`;
  await drop('many.ll', `target triple = "air64-apple-macosx14.0.0"\n${kernels.join('')}${list}`);
  assert.equal(await page.textContent('#entry-count'), '2,000');
  assert.ok((await page.locator('.row').count()) < 200);
  await page.fill('#filter', 'k1234');
  await page.keyboard.press('Enter');
  await settled();
  assert.match(await page.textContent('#status'), /k1234 · compute · translated/);
});

test('a narrow window needs no sideways scrolling', async () => {
  await choose('#example', { label: 'Histogram (DXBC compute)' });
  await page.setViewportSize({ width: 360, height: 700 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
});
