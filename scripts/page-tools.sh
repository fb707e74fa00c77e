# shellcheck shell=bash
# The tools that build the page, and the builds themselves.

TRUNK_VERSION=0.21.14
WASM=wasm32-unknown-unknown

setup_rust() {
  have cargo || die "install Rust first: https://rustup.rs"
  system_packages cc:build-essential c++:g++
}

has_wasm_target() { [[ -d $(rustc --print sysroot)/lib/rustlib/$WASM ]]; }

setup_wasm_target() {
  setup_rust
  if has_wasm_target; then return; fi
  if [[ ! -f $CACHE/rust/.recipe ]]; then
    say "installing Rust's $WASM target"
    if have rustup && rustup target add $WASM; then return; fi
  fi
  conda_client >/dev/null || die "this Rust has no $WASM target; with rustup:  rustup target add $WASM"
  from_conda rust rust=1.96.0 rust-std-$WASM=1.96.0
  PATH=$CACHE/rust/bin:$PATH
}

# Trunk needs the very version that the page is linked with. Unoptimised and without TLS, which only its
# test runner uses, it builds minutes sooner and runs seconds longer.
setup_wasm_bindgen() {
  local version
  version=$(sed -n '/^name = "wasm-bindgen"$/{n;s/version = "\(.*\)"/\1/p;}' Cargo.lock)
  cached "wasm-bindgen-$version" "$version" cargo install --quiet wasm-bindgen-cli --version "$version" \
    --bin wasm-bindgen --no-default-features --debug --config profile.dev.debug=false --root
  PATH=$CACHE/wasm-bindgen-$version/bin:$PATH
}

setup_page() {
  setup_wasm_target
  if conda_client >/dev/null; then
    from_conda trunk trunk=$TRUNK_VERSION binaryen=121
    PATH=$CACHE/trunk/bin:$PATH
  else
    cached trunk-cargo $TRUNK_VERSION cargo install --quiet --locked trunk --version $TRUNK_VERSION --root
    PATH=$CACHE/trunk-cargo/bin:$PATH
  fi
  setup_wasm_bindgen
}

build_page() {
  setup_page
  say "building the page"
  # Trunk's offline mode passes to cargo, which then cannot download crates.
  cargo fetch --quiet --locked
  if have wasm-opt; then
    trunk build --release --offline
  else
    say "Trunk downloads wasm-opt into its own cache"
    trunk build --release
  fi
}

build_binary() {
  setup_rust
  say "building kubeloom"
  cargo build --locked --package kubeloom "$@"
}
