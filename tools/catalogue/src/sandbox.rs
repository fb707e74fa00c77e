//! Runs the programs with no network and no privileges: a kubelet would otherwise take over the machine.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, Result};

/// Runs a shell script in `folder` and returns all that it printed.
/// The folder is the working directory, because the unprivileged user may have no way to it.
pub fn script(folder: &Path, script: &str, arguments: &[&str]) -> Result<String> {
    let is_root = fs::metadata("/proc/self")?.uid() == 0;
    let (namespaces, user) = if is_root {
        ("--net", "--reuid=65534 --regid=65534 --clear-groups")
    } else {
        ("-rn", "--no-new-privs")
    };
    let enter = format!("ip link set lo up && exec setpriv {user} timeout 120 \"$@\" 2>&1");
    let output = Command::new("unshare")
        .args([
            namespaces, "sh", "-c", &enter, "sh", "sh", "-c", script, "sh",
        ])
        .args(arguments)
        .current_dir(folder)
        .stdin(Stdio::null())
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("running unshare in {}", folder.display()))?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

pub fn run(folder: &Path, program: &str, arguments: &[&str]) -> Result<String> {
    script(folder, &format!("exec ./{program} \"$@\""), arguments)
}
