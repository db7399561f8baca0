/** The shaders in `examples/`, each with its inputs and a way to show its result. */

import fractalPixel from '../../examples/fractal.pixel.dxbc';
import fractalVertex from '../../examples/fractal.vertex.dxbc';
import histogram from '../../examples/histogram.dxbc';
import rings from '../../examples/rings.bin';
import ringsOptions from '../../examples/rings.json?raw';
import ripples from '../../examples/ripples.ll';
import { element } from './dom.js';
import { type Gpu, type Linked, PICTURE_BYTES, SIDE } from './gpu.js';

export interface Example {
  title: string;
  name: string;
  url: string;
  /** The vertex shader that goes before it. */
  vertexUrl?: string;
  options: string;
  caption: string;
  run(gpu: Gpu, pipeline: Linked): Promise<HTMLElement[]>;
}

const BINS = 64;
const TILES_ACROSS = SIDE / 16;

function picture(pixels: ArrayBuffer): HTMLElement {
  const canvas = element('canvas', { width: SIDE, height: SIDE, role: 'img', ariaLabel: 'The picture' });
  canvas.getContext('2d')?.putImageData(new ImageData(new Uint8ClampedArray(pixels), SIDE), 0, 0);
  return canvas;
}

/** Something to take the histogram of: a sky, a sun and a hill. */
function landscape(): Uint8ClampedArray<ArrayBuffer> {
  const pixels = new Uint8ClampedArray(PICTURE_BYTES);
  for (let y = 0; y < SIDE; y++) {
    for (let x = 0; x < SIDE; x++) {
      const glow = 3000 / (Math.hypot(x - 170, y - 110) + 1);
      const depth = y - 180 - 20 * Math.sin(x / 40);
      const color =
        depth > 0
          ? [40 - depth / 3, 95 - depth / 1.5, 50 - depth / 3]
          : [40 + y + glow, 70 + y / 4 + glow, 170 - y / 3];
      pixels.set([...color, 255], 4 * (y * SIDE + x));
    }
  }
  return pixels;
}

function bars(counts: number[]): HTMLElement {
  const most = Math.max(...counts);
  const bar = (count: number, bin: number) => {
    const made = element('div', { title: `Bin ${bin}: ${count} pixels` });
    made.style.height = `${(100 * count) / most}%`;
    return made;
  };
  const ariaLabel = `A histogram, whose fullest bin is number ${counts.indexOf(most)}, with ${most} pixels`;
  return element('div', { className: 'histogram', role: 'img', ariaLabel }, ...counts.map(bar));
}

async function runHistogram(gpu: Gpu): Promise<HTMLElement[]> {
  const [darkest, brightest] = [-6, 0];
  const pixels = landscape();
  const cb0 = gpu.buffer(new Float32Array([darkest, brightest, TILES_ACROSS, 0]));
  const u0 = gpu.buffer(new Uint32Array(BINS * TILES_ACROSS ** 2));
  const tiles = new Uint32Array(await gpu.dispatch({ cb0, u0, t0: gpu.texture(pixels) }, u0));
  const counts = Array.from({ length: BINS }, (_, bin) =>
    tiles.reduce((sum, count, index) => (index % BINS === bin ? sum + count : sum), 0),
  );
  return [picture(pixels.buffer), bars(counts)];
}

async function runFractal(gpu: Gpu): Promise<HTMLElement[]> {
  const cb0 = gpu.buffer(new Float32Array([-0.8, 0.156, 1.2, 1.2]));
  const firstVertex = gpu.buffer(new Uint32Array(4));
  return [picture(await gpu.draw({ cb0, runtime_data: firstVertex }))];
}

/** Runs a kernel that paints `buffer0`. */
async function paint(gpu: Gpu, { stages }: Linked): Promise<HTMLElement[]> {
  const userSgprs: number[] = JSON.parse(ringsOptions).rdna2.user_sgprs;
  // The one other word that these ask for is the buffer's offset in its binding.
  const words = (stages[0]?.reflection.runtime_data?.words ?? []).map((word) =>
    typeof word === 'object' && 'user_data' in word ? (userSgprs[word.user_data] ?? 0) : 0,
  );
  const runtime_data = gpu.buffer(new Uint32Array([...words, 0, 0, 0, 0]));
  const buffer0 = gpu.buffer(new Uint8Array(PICTURE_BYTES));
  return [picture(await gpu.dispatch({ buffer0, runtime_data }, buffer0))];
}

export const EXAMPLES: Example[] = [
  {
    title: 'Histogram (DXBC compute)',
    name: 'histogram.dxbc',
    url: histogram,
    options:
      '{\n  "resources": {\n    "t0": { "format": "rgba8unorm" },\n    "u0": { "format": "rgba32uint" }\n  }\n}\n',
    caption: 'The input, and its luminance in 64 bins.',
    run: runHistogram,
  },
  {
    title: 'Fractal (DXBC pixel)',
    name: 'fractal.pixel.dxbc',
    url: fractalPixel,
    vertexUrl: fractalVertex,
    options: '',
    caption: 'Linked to its vertex shader, and drawn.',
    run: runFractal,
  },
  {
    title: 'Rings (RDNA2 compute)',
    name: 'rings.bin',
    url: rings,
    options: ringsOptions,
    caption: 'What the waves stored through their buffer descriptor.',
    run: paint,
  },
  {
    title: 'Ripples (Metal kernels)',
    name: 'ripples.ll',
    url: ripples,
    options: '{\n  "workgroup_size": [16, 16, 1]\n}\n',
    caption: 'What the kernel stored in its buffer.',
    run: paint,
  },
];
