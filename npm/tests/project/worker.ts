import { load } from 'shadelift/dxbc';

self.onmessage = async ({ data: { bytes, host } }) => {
  const shadelift = await load();
  postMessage(shadelift.translate(bytes, host, { resources: { u0: { format: 'rgba32uint' } } }).code);
};
