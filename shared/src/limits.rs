//! What kubeloom refuses to work on, so that no input can exhaust a browser or a server.

/// Bytes of description: as given, inflated from a link, and with YAML aliases expanded.
pub const DESCRIPTION_BYTES: usize = 8 << 20;
/// Keys and values in a description. Each costs more memory than the bytes that spell it.
pub const VALUES: usize = 1_000_000;
pub const NODES: usize = 10_000;
/// API servers, and etcd members. Every host lists them, so their square is what a bundle pays.
pub const CONTROL_PLANES: usize = 100;
pub const POOLS: usize = 100;
pub const NESTING: usize = 64;
pub const RENDERED_BYTES: u64 = 2 << 30;
/// Enough for one problem on every node.
pub const DIAGNOSTICS: usize = NODES;
/// Bytes of a description in normal form, which is indented and spells out every list.
pub const NORMAL_BYTES: u64 = 64 << 20;

/// How much a text may hold.
#[derive(Clone, Copy)]
pub struct Room {
    pub bytes: usize,
    pub values: usize,
}

impl Room {
    pub const DESCRIPTION: Self = Self {
        bytes: DESCRIPTION_BYTES,
        values: VALUES,
    };
    /// Enough for the normal form of any description, indented once more and with its escapes.
    pub const LOCK: Self = Self {
        bytes: 4 * NORMAL_BYTES as usize,
        values: DESCRIPTION_BYTES,
    };
}
