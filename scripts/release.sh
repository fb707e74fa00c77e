# shellcheck shell=bash
# The release archive, and a check of both ways to install.

build_release() {
  build_page
  build_binary --release
}

# Prints the archive's path.
build_archive() {
  local kubeloom=$TARGET/release/kubeloom name folder
  build_release >&2
  name=$("$kubeloom" --version | tr ' ' -)-$(uname -sm | tr 'A-Z ' a-z-)
  folder=$TARGET/archive/$name
  rm -rf "$folder"
  mkdir -p "$folder/completions"
  cp -r "$kubeloom" README.md ARCHITECTURE.md CHANGELOG.md LICENSE docs examples packaging/kubeloom.service "$folder"
  "$kubeloom" completions bash >"$folder/completions/kubeloom.bash"
  "$kubeloom" completions zsh >"$folder/completions/_kubeloom"
  "$kubeloom" completions fish >"$folder/completions/kubeloom.fish"
  tar -C "$TARGET/archive" -czf "$folder.tar.gz" "$name"
  echo "$folder.tar.gz"
}

# check_installed PROGRAM   From outside the checkout, it must render, and serve the page compressed.
check_installed() (
  local url=''
  cd "$(dirname "$1")" || exit
  echo 'nodes: [{name: a, address: 10.0.0.1, roles: [control-plane, worker]}]' | "$1" render - -o bundle
  "$1" serve --listen 127.0.0.1:0 2>server.log &
  trap 'kill $!' EXIT
  until url=$(grep -om1 'http://.*' server.log); do kill -0 $! && sleep 0.2 || exit 1; done
  curl -fsS "$url/" | grep -q '<script' || die "$1 serves no page"
  curl -fsSI -H 'Accept-Encoding: br' "$url/" | grep -qi '^content-encoding: br' || die "$1 does not compress the page"
  say "$1 renders and serves the page"
)

# Installs what is committed, twice over. It builds everything anew, so it is not part of ./dev test.
check_install() {
  local scratch archive
  archive=$(build_archive)
  scratch=$(mktemp -d)
  tar -C "$scratch" --strip-components=1 -xzf "$archive"
  check_installed "$scratch/kubeloom"
  setup_page
  cargo install --locked --git "file://$PWD" --root "$scratch" kubeloom
  check_installed "$scratch/bin/kubeloom"
  rm -rf "$scratch"
}
