//! Lists the variables that become no option, with where to set by hand those that bear on the cluster.

use super::variables;
use crate::{audit, draft::Draft, tree};
use shared::text::Entry;

/// By words in a variable's name.
#[rustfmt::skip]
const BY_HAND: [(&str, &str); 12] = [
    ("oidc", "`apiserver.oidc`"),
    ("audit", "`apiserver.audit`"),
    ("admission", "`apiserver.enableAdmissionPlugins`"),
    ("authorization auth", "the `apiserver` options"),
    ("encrypt encryption", "`apiserver.encryptionConfigFile`. kubeloom always encrypts Secrets"),
    ("registries registry mirrors repo", "`containerd.registryMirrors` and `downloads.mirror`"),
    ("vip", "`keepalived.virtualAddress`"),
    ("gates", "`featureGates`"),
    ("kubelet reserved eviction", "the `kubelet` options, such as `kubelet.extraConfig`"),
    ("apiserver", "the `apiserver` options"),
    ("proxy", "the `proxy` and `httpProxy` options"),
    ("cloud", "`extraOpts`, and install your provider's controller yourself"),
];

pub fn list(variable: &Entry, draft: &mut Draft) {
    let (name, at) = (variable.key.as_str(), variable.value.span.start);
    let has_word = |words: &str| {
        name.split('_')
            .any(|word| words.split(' ').any(|other| other == word))
    };
    let is_off = tree::is_blank(&variable.value) || tree::boolean(&variable.value) == Some(false);
    match BY_HAND.iter().find(|(words, _)| has_word(words)) {
        _ if variables::known().any(|known| known == name) => {}
        _ if name.starts_with("audit_policy_") && !is_off => audit::ask_for_policy(name, at, draft),
        _ if name.starts_with("ansible_ssh_") && name.ends_with("_args") => {
            draft.leave_out(
                at,
                name,
                "set `ssh.jumpHost`, and all else in `~/.ssh/config`",
            );
        }
        _ if name.starts_with("ansible_") => {
            draft.pass_over(at, name, "it says how Ansible reaches the host")
        }
        _ if name == "etcd_member_name" => {
            draft.pass_over(at, name, "etcd's members take their nodes' names")
        }
        // A way in that is switched off there may be open here.
        Some((_, place)) if !is_off || name.contains("anonymous") => {
            draft.leave_out(at, name, &format!("see {place}"))
        }
        _ if !is_off && name.ends_with("_enabled") => draft.leave_out(
            at,
            name,
            "kubeloom does not install this. See `addons.charts`",
        ),
        _ if name == "container_manager" && variable.value.text() != Some("containerd") => {
            draft.leave_out(at, name, "kubeloom runs containerd, unless `kubelet.containerRuntimeEndpoint` names a runtime of yours");
        }
        _ => draft.pass_over(at, name, "kubeloom has no counterpart for this variable"),
    }
}
