# shellcheck shell=bash
# The real programs that the tests run. e2e/support/tools.ts knows where they land.

# Older releases, for --full. conda-forge has them built.
CONDA_RELEASES=(1.31.4 1.32.3 1.33.4 1.34.3)
# The commit of each released format, whose clusters later ones must upgrade.
FORMAT_1=428d61d

setup_node() {
  if ! have npm || ! node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)'; then
    conda_client >/dev/null || die "the tests need Node.js 20 or later, with npm: https://nodejs.org"
    from_conda node nodejs=22
    PATH=$CACHE/node/bin:$PATH
  fi
  if cmp -s e2e/package-lock.json e2e/node_modules/.installed; then return; fi
  say "installing the npm packages of e2e/"
  (cd e2e && npm ci --silent --no-audit --no-fund && cp package-lock.json node_modules/.installed)
}

setup_browser() {
  [[ -n ${CHROMIUM-} ]] || have chromium-browser || have google-chrome || system_packages chromium
  [[ -n ${FIREFOX-} ]] || have firefox || system_packages firefox-esr
}

# Each prints why this machine cannot run that kind of test, or nothing.
kubernetes_obstacle() {
  if [[ $(uname -sm) != 'Linux x86_64' ]]; then
    echo "they need Linux on x86_64"
  elif ! conda_client >/dev/null; then
    echo "some tools come from conda-forge, so they need micromamba, mamba or conda on PATH"
  elif ! have apt-get; then
    echo "some tools come from Debian's packages, so they need apt"
  fi
}

lab_obstacle() {
  if [[ -n $(kubernetes_obstacle) ]]; then
    kubernetes_obstacle
  elif ((EUID != 0)); then
    echo "they boot hosts in namespaces, so they need root"
  fi
}

# from_debian NAME SUITE PACKAGE...   Unpacks packages with their libraries, and installs nothing.
from_debian() { cached "$1" "${*:2}" unpack_packages "$2" "${*:3}"; }
unpack_packages() {
  local mode=chrootless
  ((EUID != 0)) || mode=root
  e2e/lab/bootstrap.sh --mode=$mode --variant=extract --include="$2" "$1" "$3"
  [[ -e $3/bin ]] || ln -s usr/bin "$3/bin"
}

# from_pypi REQUIREMENT FOLDER
from_pypi() {
  python3 -m venv "$2" || die "run this, then try again:  sudo apt-get install python3-venv"
  "$2/bin/pip" install --quiet --disable-pip-version-check "$1"
}

# debian_disk NAME SCRIPT SUITE   Built again when what makes it changes.
debian_disk() { cached "$1" "$(cat e2e/lab/{"$2",stock-debian.sh,runc.sh} | cksum) $3" "e2e/lab/$2" "$3"; }

setup_go() {
  if have go && printf '%s\n' go1.26.8 "$(go env GOVERSION)" | sort -CV; then return; fi
  from_conda go 'go-nocgo>=1.26.8'
  PATH=$CACHE/go/bin:$PATH
}

# published PROJECT-VERSION   Adds a folder of the cache to what the lab's mirror serves.
published() {
  cached "mirror-$1" "$(cat e2e/lab/build-mirror.sh "$CACHE/$1/.recipe" | cksum)" e2e/lab/build-mirror.sh "$CACHE" "$1"
}

build_module() { cached "$1" "$(cat e2e/programs/{build.sh,"$1"/go.mod} | cksum)" e2e/programs/build.sh "$1"; }

# from_go PROJECT...   Builds the newest version in e2e/programs/, which is kubeloom's default. --full needs them all.
from_go() {
  local project modules module
  for project; do
    mapfile -t modules < <(cd e2e/programs && printf '%s\n' "$project"-*/ | tr -d / | sort -rV)
    for module in "${modules[@]}"; do
      build_module "$module"
      published "$module"
      [[ -n ${KUBELOOM_FULL-} ]] || break
    done
  done
}

# Every package that the tools need of this machine.
setup_system() {
  system_packages mmdebstrap ip:iproute2 openssl curl zip unzip python3 systemd-analyze:systemd jq gcc pkg-config git strace \
    age ssh:openssh-client dpkg-scanpackages:dpkg-dev mke2fs:e2fsprogs /usr/include/seccomp.h:libseccomp-dev
}

setup_kubernetes() {
  local version
  setup_system
  setup_go
  from_go kubernetes etcd
  cached schemathesis 4 from_pypi 'schemathesis==4.*'
  [[ -n ${KUBELOOM_FULL-} ]] || return 0
  for version in "${CONDA_RELEASES[@]}"; do
    from_conda "kubernetes-$version" kubernetes-{server,node,client}="$version"
    published "kubernetes-$version"
  done
  from_debian etcd-3.5.16 trixie etcd-server etcd-client
}

# What one cluster of stock hosts needs.
setup_lab() {
  local coredns
  coredns=$(cd e2e/programs && echo coredns-*)
  setup_kubernetes
  from_go containerd runc cni-plugins crictl coredns
  debian_disk debian-13 build-rootfs.sh trixie
  from_debian registry trixie docker-registry
  from_conda skopeo skopeo
  cached images "$(cat e2e/lab/{build-,}images.sh | cksum) $coredns" unshare --net e2e/lab/build-images.sh "$CACHE" "$coredns"
}

setup_addons() {
  local module
  for module in e2e/programs/{kube-network-policies,metrics-server,local-path-provisioner,metallb}-*; do build_module "${module##*/}"; done
  from_conda traefik traefik=3.7.1
  cached addon-images "$(cat e2e/lab/{build-addon-,}images.sh | cksum)" unshare --net e2e/lab/build-addon-images.sh "$CACHE"
}

setup_scenarios() {
  setup_lab
  debian_disk debian-12 build-rootfs.sh bookworm
  from_conda helm-4.2.0 kubernetes-helm=4.2.0
  published helm-4.2.0
  from_conda ansible ansible-core=2.20
  from_debian docker trixie docker.io docker-cli
  # The last Debian whose CNI plugins include flannel's.
  from_debian flannel-plugin bullseye containernetworking-plugins
  [[ -n ${KUBELOOM_FULL-} ]] || return 0
  from_debian containerd-1.7.24 trixie containerd
  published containerd-1.7.24
  setup_addons
  from_debian qemu trixie qemu-system-x86
  debian_disk machine build-machine.sh trixie
  cached "kubeloom-$FORMAT_1" debug cargo install --quiet --locked --debug --git "file://$PWD" --rev $FORMAT_1 kubeloom --root
}

setup() {
  local part obstacle
  (($#)) || set -- browser scenarios page
  setup_node
  for part; do
    case $part in
      page) setup_page ;;
      browser) setup_browser ;;
      kubernetes | lab | scenarios)
        obstacle=$("${part/scenarios/lab}_obstacle")
        if [[ -n $obstacle ]]; then say "not installing the $part tests' tools: $obstacle"; else "setup_$part"; fi
        ;;
      *) die "nothing to set up called $part; there are page, browser, kubernetes, lab and scenarios" ;;
    esac
  done
}
