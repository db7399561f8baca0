#!/usr/bin/env node
// Checks that the npm package and the command line give the same code and reflection for a folder of shaders.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { joinHalves, load, ShadeliftError } from '../npm/dist/index.js';

const TARGETS = [
  { target: 'spirv', host: 'vulkan', extension: '.spv' },
  { target: 'wgsl', host: 'chrome', extension: '.wgsl' },
];

function filesUnder(folder) {
  const paths = readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
  return paths.filter((path) => statSync(path).isFile());
}

function digest(code, reflection) {
  return createHash('sha256').update(code).update(JSON.stringify(reflection)).digest('hex');
}

/** The digest and the name of each output of the command line. */
function native(command, folder, { target, host, extension }) {
  const output = mkdtempSync(join(tmpdir(), 'shadelift-'));
  try {
    const flags = ['--to', target, '--host', host, '--reflect', '-o', output];
    const { status, error } = spawnSync(command, ['translate', folder, ...flags], { stdio: 'ignore' });
    // The status 1 means that some shaders were refused.
    if (status !== 0 && status !== 1) throw error ?? new Error(`${command} ended with the status ${status}`);
    const paths = filesUnder(output).filter((path) => path.endsWith(extension));
    const reflection = (path) => JSON.parse(readFileSync(`${path.slice(0, -extension.length)}.json`, 'utf8'));
    return paths.map((path) => [digest(readFileSync(path), reflection(path)), path.slice(output.length + 1)]);
  } finally {
    rmSync(output, { recursive: true });
  }
}

/** What `attempt` gives, or nothing if the shader is refused. */
function unlessRefused(attempt) {
  try {
    return attempt();
  } catch (error) {
    if (error instanceof ShadeliftError && error.kind !== 'internal') return [];
    throw error;
  }
}

/** As the command line does, it joins a program's first half to the second. */
function readShader(path) {
  const back = path.replace(/_front\.sb$/, '_back.sb');
  return back !== path && existsSync(back) ? joinHalves(readFileSync(path), readFileSync(back)) : readFileSync(path);
}

/** The same for the package. */
function packaged(shadelift, folder, { host }) {
  return filesUnder(folder).flatMap((path) => {
    const file = shadelift.open(readShader(path));
    const outputs = unlessRefused(() => file.entryPoints()).flatMap(({ name }) =>
      unlessRefused(() => {
        const { code, reflection } = file.translate(host, { entry: name || null });
        return [[digest(code, reflection), `${path} ${name}`]];
      }),
    );
    file.close();
    return outputs;
  });
}

/** Prints the outputs that only one side has, and gives their number. */
function reportUnmatched(side, outputs, others) {
  const digests = new Set(others.map(([hash]) => hash));
  const unmatched = outputs.filter(([hash]) => !digests.has(hash));
  for (const [, name] of unmatched) console.log(`only from ${side}: ${name}`);
  return unmatched.length;
}

const [command, folder, ...rest] = process.argv.slice(2);
if (!folder || rest.length > 0) {
  console.error('usage: compare-wasm.mjs SHADELIFT FOLDER');
  process.exit(2);
}
const shadelift = await load();
for (const target of TARGETS) {
  const [theirs, ours] = [native(command, folder, target), packaged(shadelift, folder, target)];
  const unmatched = reportUnmatched('the command line', theirs, ours) + reportUnmatched('the package', ours, theirs);
  console.log(`${target.target}: ${theirs.length} native, ${ours.length} from WebAssembly, ${unmatched} unmatched`);
  if (unmatched > 0 || ours.length === 0 || ours.length !== theirs.length) process.exitCode = 1;
}
