# shellcheck shell=bash
# The linters and the test runs.

# The page's own crate builds only for the browser; what it computes is tested natively in its engine.
NATIVE=(--locked --workspace --exclude kubeloom-frontend)

lint_rust() {
  setup_wasm_target
  if ! { cargo fmt --version && cargo clippy --version; } &>/dev/null; then
    say "installing rustfmt and clippy"
    rustup component add rustfmt clippy
  fi
  cargo fmt --all --check
  # cargo fmt does not find modules that a macro declares.
  rustfmt --edition 2024 --check shared/src/components/{*,*/mod}.rs
  cargo clippy "${NATIVE[@]}" --all-targets -- -D warnings
  # In the page's profile, so that the page's build finds Leptos' macros compiled.
  cargo clippy --locked --package kubeloom-frontend --package kubeloom-engine --target "$WASM" --profile page \
    --all-targets -- -D warnings
}

# Scripts are known by their first line, since the bundle's helpers have no extension.
lint_shell() {
  local scripts
  system_packages shellcheck
  scripts=$(find dev .ci scripts e2e host -name node_modules -prune -o -name test-results -prune -o -type f \
    -exec awk 'FNR == 1 && /^#(!.*[\/ ](ba)?sh$| shellcheck shell=)/ { print FILENAME } { nextfile }' {} +)
  xargs shellcheck --external-sources --source-path=SCRIPTDIR <<<"$scripts"
}

lint_typescript() {
  setup_node
  (cd e2e && npm run --silent lint)
}

lint() {
  local part
  (($#)) || set -- shell typescript rust
  for part; do
    declare -F "lint_$part" >/dev/null || die "no linter called $part; there are rust, shell and typescript"
    say "linting $part"
    "lint_$part"
  done
}

playwright() {
  (cd e2e && KUBELOOM=${KUBELOOM:-$TARGET/debug/kubeloom} npx playwright test "$@")
}

# Only the page's tests wait for the page to be built. With KUBELOOM set, nothing is built.
e2e() {
  local parts=() argument
  for argument; do
    case $argument in
      --project=page | --project=firefox) parts+=(browser) ;;
      --project=day-two) parts+=(browser scenarios) ;;
      --project=tool | --project=control-plane | --project=promise) parts+=(kubernetes) ;;
      --project=smoke) parts+=(lab) ;;
      --project=*) parts+=(scenarios) ;;
    esac
  done
  ((${#parts[@]})) || parts=(browser scenarios)
  setup "${parts[@]}"
  if [[ -z ${KUBELOOM-} ]]; then
    if [[ ${parts[*]} == *browser* ]]; then build_page; fi
    cargo build "${NATIVE[@]}"
  fi
  playwright "$@"
}

# What this machine cannot test, a line each.
omissions() {
  if [[ -n $(kubernetes_obstacle) ]]; then echo "the tests against real Kubernetes: $(kubernetes_obstacle)"; fi
  if [[ -n $(lab_obstacle) ]]; then echo "the tests on booted hosts: $(lab_obstacle)"; fi
}

SCENARIOS=(day-two installer cluster)

say_skipped() {
  local line
  omissions | while read -r line; do say "SKIPPED $line"; done
  if [[ -n ${KUBELOOM_FULL-} && -z ${FLANNELD-} ]]; then say "SKIPPED pod traffic over flannel: FLANNELD names no flanneld"; fi
  if [[ -n ${KUBELOOM_FULL-} && -z ${CHARTS-} ]]; then say "SKIPPED metrics, storage, the load balancer and the gateway: CHARTS names no folder"; fi
}

test_everything() {
  local projects=(page firefox) tools=lab downloads
  case $* in
    '') ;;
    --full) export KUBELOOM_FULL=1 tools=scenarios ;;
    *) die "usage: ./dev test [--full]" ;;
  esac
  if [[ -n ${CI-} && -n $(omissions) ]]; then die "CI may not skip $(omissions)"; fi
  [[ -n $(kubernetes_obstacle) ]] || projects+=(tool control-plane promise)
  [[ -n $(lab_obstacle) ]] || projects+=(smoke ${KUBELOOM_FULL:+"${SCENARIOS[@]}"})

  # apt serves one caller at a time, so all that may need it comes before the downloads start.
  setup_wasm_target
  setup browser
  lint shell typescript
  setup kubernetes "$tools" &
  downloads=$!

  lint rust
  build_page
  say "running the Rust tests"
  cargo test "${NATIVE[@]}"
  cargo build "${NATIVE[@]}"
  wait $downloads
  playwright "${projects[@]/#/--project=}"

  say_skipped
  [[ -n ${KUBELOOM_FULL-} ]] || say "./dev scenarios boots more clusters, and ./dev test --full the other releases too"
  say "passed in $((SECONDS / 60)) min $((SECONDS % 60)) s"
}

test_scenarios() {
  [[ -z $(lab_obstacle) ]] || die "this machine cannot run the scenarios: $(lab_obstacle)"
  e2e "${SCENARIOS[@]/#/--project=}" "$@"
  say_skipped
  say "passed in $((SECONDS / 60)) min $((SECONDS % 60)) s"
}
