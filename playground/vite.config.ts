import { defineConfig } from 'vite';
import { viteSingleFile } from 'vite-plugin-singlefile';

// One file holds everything, so the page also works when it is opened from a disk.
export default defineConfig({ plugins: [viteSingleFile()], assetsInclude: ['**/*.{dxbc,bin,ll}'] });
