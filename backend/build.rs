//! Finds the page for the server to embed, builds it if need be, and compresses it.

use std::{
    env, fs,
    io::{
        Write, {self},
    },
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

fn main() -> io::Result<()> {
    let variable = |name| {
        env::var_os(name).ok_or_else(|| io::Error::other(format!("cargo did not set {name}")))
    };
    let root = Path::new(&variable("CARGO_MANIFEST_DIR")?)
        .join("..")
        .canonicalize()?;
    let dist = root.join("dist");
    println!("cargo::rerun-if-changed=build.rs");
    // A debug build reads the page from disk when it runs, so changing the page rebuilds nothing.
    if variable("PROFILE")? != "release" {
        println!("cargo::rustc-env=KUBELOOM_PAGE={}", dist.display());
        return Ok(());
    }

    let out = PathBuf::from(variable("OUT_DIR")?);
    let embedded = out.join("page");
    if embedded.exists() {
        fs::remove_dir_all(&embedded)?;
    }
    // Relative, since checkouts that share a target folder also share this script's output.
    println!("cargo::rerun-if-changed=../dist");
    println!("cargo::rustc-env=KUBELOOM_PAGE={}", embedded.display());
    match dist
        .join("index.html")
        .exists()
        .then_some(dist)
        .or_else(|| build_page(&root, &out))
    {
        Some(page) => copy_and_compress(&page, &embedded),
        None => {
            println!(
                "cargo::warning=built without the page: the command line and the API work. For the page, run `./dev build` in a checkout, or `rustup target add wasm32-unknown-unknown && cargo install trunk --version 0.21.14` and install again."
            );
            Ok(())
        }
    }
}

/// For `cargo install`. The page has a target folder of its own, since this build holds the lock on the usual one.
fn build_page(root: &Path, out: &Path) -> Option<PathBuf> {
    let dist = out.join("dist");
    let mut trunk = Command::new("trunk");
    trunk
        .args(["build", "--release", "--dist"])
        .arg(&dist)
        .current_dir(root)
        .stdout(Stdio::from(io::stderr()));
    trunk.env("CARGO_TARGET_DIR", out.join("target"));
    for name in [
        "CARGO_ENCODED_RUSTFLAGS",
        "CARGO_BUILD_BUILD_DIR",
        "RUSTC_WORKSPACE_WRAPPER",
    ] {
        trunk.env_remove(name);
    }
    trunk.status().ok()?.success().then_some(dist)
}

fn copy_and_compress(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let target = to.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            copy_and_compress(&entry.path(), &target)?;
            continue;
        }
        let bytes = fs::read(entry.path())?;
        let mut brotli = brotli::CompressorWriter::new(Vec::new(), 4096, 11, 22);
        brotli.write_all(&bytes)?;
        fs::write(target.with_added_extension("br"), brotli.into_inner())?;
        // Browsers take brotli only over HTTPS and on localhost.
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
        gzip.write_all(&bytes)?;
        fs::write(target.with_added_extension("gz"), gzip.finish()?)?;
        fs::write(target, bytes)?;
    }
    Ok(())
}
