// The tarball of `npm pack`, installed in a project outside the checkout.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { build, createServer, preview } from 'vite';
import { launch } from './browser.mjs';

const root = join(import.meta.dirname, '../..');
const project = mkdtempSync(join(tmpdir(), 'shadelift-'));
const run = (program, ...args) =>
  execFileSync(program, args, { cwd: project, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });
const vite = { root: project, logLevel: 'warn' };

before(() => {
  cpSync(join(import.meta.dirname, 'project'), project, { recursive: true });
  cpSync(join(root, 'examples/histogram.dxbc'), join(project, 'histogram.dxbc'));
  writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
  const tarball = run('npm', 'pack', '--silent', join(root, 'npm')).trim();
  run('npm', 'install', '--offline', '--no-audit', '--no-fund', tarball);
});

after(() => rmSync(project, { recursive: true }));

test('a Node program translates', () => {
  assert.match(run('node', 'program.mjs'), /@compute @workgroup_size\(16/);
});

test('the types fit those of WebGPU', () => {
  assert.equal(run(join(root, 'node_modules/.bin/tsc')), '');
});

async function checkPage(server) {
  const browser = await launch();
  try {
    const page = await browser.newPage();
    page.on('pageerror', console.error);
    await page.goto(server.resolvedUrls.local[0]);
    assert.equal(await page.getByText('done').textContent({ timeout: 120_000 }), "done: the worker's code is the same");
  } finally {
    await browser.close();
    await server.close();
  }
}

test('a Vite page makes a pipeline, once built', async () => {
  await build(vite);
  await checkPage(await preview(vite));
});

test("and from Vite's development server", async () => {
  await checkPage(await (await createServer(vite)).listen());
});
