//! Numbers and messages in sentences.

/// `1 node`, `5,000 nodes`, `65,534 addresses`.
pub fn count(number: u128, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", grouped(number))
}

/// Sizes of IPv6 ranges are given as powers of two.
pub fn grouped(number: u128) -> String {
    match number {
        ..1000 => number.to_string(),
        1000..0x1_0000_0000 => format!("{},{:03}", grouped(number / 1000), number % 1000),
        _ => format!("2^{}", (number - 1).ilog2() + 1),
    }
}

/// A message is written to follow `error: `, and may start with a name whose case matters.
pub fn sentence(message: &str) -> String {
    let first_word = message.split(' ').next().unwrap_or_default();
    let is_name = [
        "etcd",
        "containerd",
        "flannel",
        "kubelet",
        "kubeloom",
        "keepalived",
        "ssh",
        "sudo",
    ]
    .contains(&first_word);
    let mut sentence = message.to_owned();
    if !is_name && first_word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        sentence.get_mut(..1).map(str::make_ascii_uppercase);
    }
    sentence
        + if message.ends_with(['.', '?']) {
            ""
        } else {
            "."
        }
}
