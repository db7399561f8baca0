import { readFile } from 'node:fs/promises';
import { load } from 'shadelift';

const shadelift = await load();
process.stdout.write(shadelift.translate(await readFile('histogram.dxbc'), 'chrome').code);
