# shellcheck shell=bash disable=SC2154 # the caller sets cache and out
# Makes stand-ins for images, under their real names: as OCI archives in $out, and as a registry's storage in
# $out/registry. It needs a network namespace of its own.
work=$(mktemp -d)
mkdir -p "$out"

ip link set lo up
echo "{version: 0.1, http: {addr: '127.0.0.1:5000'}, storage: {filesystem: {rootdirectory: $out/registry}}}" >"$work/registry.yaml"
"$cache/registry/bin/docker-registry" serve "$work/registry.yaml" &>"$work/registry.log" &
trap 'kill $!; rm -rf "$work"' EXIT

# blob LAYOUT TYPE: stores standard input, and prints its descriptor.
blob() {
  local file sum
  file=$(mktemp -p "$work")
  sum=$(tee "$file" | sha256sum | cut -d' ' -f1)
  jq -n --arg type "$2" --arg sum "$sum" --argjson size "$(stat -c %s "$file")" \
    '{mediaType: "application/vnd.oci.image.\($type)", digest: "sha256:\($sum)", size: $size}'
  install -D -m 644 "$file" "$1/blobs/sha256/$sum"
}

# image NAME PROGRAM FULL_NAME...: an image of the files in $work/NAME.
image() {
  local layout=$work/$1.oci layer config name
  layer=$(tar -C "$work/$1" --sort=name --mtime=@0 -c . | blob "$layout" layer.v1.tar)
  config=$(jq --arg program "$2" '{architecture: "amd64", os: "linux", config: {Entrypoint: [$program], Env: ["PATH=/bin"]},
    rootfs: {type: "layers", diff_ids: [.digest]}}' <<<"$layer" | blob "$layout" config.v1+json)
  jq --argjson config "$config" '{schemaVersion: 2, mediaType: "application/vnd.oci.image.manifest.v1+json",
    config: $config, layers: [.]}' <<<"$layer" | blob "$layout" manifest.v1+json |
    jq --arg name "$3" '{schemaVersion: 2, manifests: [.annotations["io.containerd.image.name"] = $name]}' \
      >"$work/index.json"
  echo '{"imageLayoutVersion": "1.0.0"}' >"$work/oci-layout"
  tar -cf "$out/$1.tar" -C "$work" oci-layout index.json -C "$layout" blobs
  for name in "${@:3}"; do
    "$cache/skopeo/bin/skopeo" --insecure-policy copy --quiet --retry-times 3 --dest-tls-verify=false \
      "oci-archive:$out/$1.tar" "docker://127.0.0.1:5000/${name#*/}"
  done
}
