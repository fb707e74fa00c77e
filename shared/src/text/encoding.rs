//! Text as editors save it: UTF-8 or UTF-16, with or without a byte order mark.

use crate::{
    diagnostic::{Code, Diagnostic},
    limits,
};

pub fn decode(bytes: &[u8]) -> Result<String, Diagnostic> {
    if bytes.len() > limits::DESCRIPTION_BYTES {
        return Err(too_large());
    }
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [1..=0x7f, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0, 1..=0x7f, ..] => utf16(bytes, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] => utf8(rest),
        _ => utf8(bytes),
    }
}

pub fn too_large() -> Diagnostic {
    Diagnostic::error(Code::TooLarge, "the description is larger than 8 MiB")
        .help("Share settings through `groups`, and apply large manifests with kubectl.")
}

fn utf8(bytes: &[u8]) -> Result<String, Diagnostic> {
    String::from_utf8(bytes.to_vec()).map_err(|error| {
        let valid = error.utf8_error().valid_up_to();
        let before = String::from_utf8_lossy(&bytes[..valid]);
        let (line, column) = crate::diagnostic::position(&before, valid);
        Diagnostic {
            line: Some(line),
            column: Some(column),
            ..not_text()
        }
    })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Diagnostic> {
    let (pairs, []) = bytes.as_chunks::<2>() else {
        return Err(not_text());
    };
    char::decode_utf16(pairs.iter().copied().map(unit))
        .collect::<Result<_, _>>()
        .map_err(|_| not_text())
}

fn not_text() -> Diagnostic {
    Diagnostic::error(Code::Encoding, "this is not UTF-8 or UTF-16 text")
        .help("Save the file as UTF-8.")
}
