use sha2::{Digest, Sha256};

/// SHA-256, in hexadecimal.
pub fn digest(bytes: &[u8]) -> String {
    base16ct::lower::encode_string(&Sha256::digest(bytes))
}
