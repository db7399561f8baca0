// The bundler turns each of these files into a URL.

declare module '*.dxbc' {
  const url: string;
  export default url;
}

declare module '*.bin' {
  const url: string;
  export default url;
}

declare module '*.ll' {
  const url: string;
  export default url;
}
