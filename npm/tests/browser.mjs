// Headless Chromium with WebGPU, for the tests of the package and of the playground.
import { execFileSync } from 'node:child_process';
import { chromium } from 'playwright-core';

/** Starts the browser that `CHROMIUM` names, or else the one on the path. */
export function launch() {
  const executablePath = process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();
  // The browser brings its own software driver.
  const { VK_ICD_FILENAMES, ...env } = process.env;
  return chromium.launch({ executablePath, env, args: ['--enable-unsafe-webgpu', '--disable-quic'] });
}
