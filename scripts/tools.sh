# shellcheck shell=bash
# Installs the outside tools of the tests, and puts them in the environment. The other scripts source
# this file. Debian's packages go on the system, and the rest under the repository, where git ignores it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=$root/.tools

# Installs those of the named Debian packages that are missing.
install_debian() {
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing from Debian: ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Dawn, the WebGPU of Chrome, and whatever else package.json lists.
install_npm() {
  command -v npm >/dev/null || install_debian nodejs npm
  if [[ ! $root/node_modules/.package-lock.json -nt $root/package-lock.json ]]; then
    npm ci --prefix "$root" --ignore-scripts --no-audit --no-fund
  fi
  export NODE_PATH=$root/node_modules
}

# A newer validator and a newer software Vulkan driver than Debian 12 has.
install_conda() {
  if [[ ! -x $tools/conda/bin/spirv-val ]]; then
    micromamba create --yes --quiet --prefix "$tools/conda" --channel conda-forge \
      'spirv-tools>=2026' 'mesa-lavapipe>=26'
  fi
  # Only the validator goes on the path: the folder also holds programs that would hide the system's.
  mkdir -p "$tools/bin"
  ln -sf "$tools/conda/bin/spirv-val" "$tools/bin/"
  export PATH=$tools/bin:$PATH
  export VK_ICD_FILENAMES=${VK_ICD_FILENAMES:-$tools/conda/share/vulkan/icd.d/lvp_icd.$(uname -m).json}
}

# Rust's standard library for WebAssembly, from rustup. Where micromamba is at hand it comes from
# conda-forge instead, with the compiler that it fits.
install_wasm() {
  if ! command -v micromamba >/dev/null; then
    rustup target add wasm32-unknown-unknown
  elif [[ ! -x $tools/wasm/bin/cargo ]]; then
    micromamba create --yes --quiet --prefix "$tools/wasm" --channel conda-forge \
      rust=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0
  fi
}

wasm_cargo() {
  PATH=$tools/wasm/bin:$PATH cargo "$@"
}

install_tools() {
  install_debian gcc libc6-dev llvm-19 clang-19 lld-19 glslang-tools spirv-tools \
    libvulkan1 mesa-vulkan-drivers vulkan-validationlayers
  install_npm
  if command -v micromamba >/dev/null; then
    install_conda
    return
  fi
  echo "No micromamba: using Debian's spirv-val and lavapipe, and SwiftShader for Dawn." >&2
  install_debian chromium-common
  local lavapipe swiftshader=/usr/lib/chromium/vk_swiftshader_icd.json
  lavapipe=/usr/share/vulkan/icd.d/lvp_icd.$(uname -m).json
  export VK_ICD_FILENAMES=${VK_ICD_FILENAMES:-$lavapipe:$swiftshader}
}
