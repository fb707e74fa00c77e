//! Share links: a description's text, compressed, in a URL's fragment, where no server sees it.
//!
//! A fragment is `v1.` and the unpadded base64url of a zlib stream. The stream's end marker tells
//! a cut link from a damaged one, and its checksum catches changed characters. Links live for
//! ever: a new format takes a new version, and the reader of each old one stays.

use std::fmt;

use crate::{limits::DESCRIPTION_BYTES, text::invisible};
use base64::{
    Engine,
    alphabet::URL_SAFE,
    engine::general_purpose::{GeneralPurpose, NO_PAD},
};
use miniz_oxide::{
    deflate::compress_to_vec_zlib,
    inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit},
};
use percent_encoding::percent_decode_str;

/// The longest fragment that browsers, chat and mail can be trusted to carry whole.
pub const MAX_LENGTH: usize = 30_000;

const VERSION: &str = "1";
const COMPRESSION_LEVEL: u8 = 6;

/// A cut can fall anywhere, so stray bits are left for the stream to judge.
const BASE64: GeneralPurpose =
    GeneralPurpose::new(&URL_SAFE, NO_PAD.with_decode_allow_trailing_bits(true));

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Error {
    NoDescription,
    UnknownVersion(String),
    Cut,
    Damaged,
    TooLarge,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoDescription => f.write_str(
                "this link holds no description: a share link has a part that starts with #v1.",
            ),
            Self::UnknownVersion(version) => write!(
                f,
                "this link has format {version}, so a newer kubeloom made it: open it with that one"
            ),
            Self::Cut => f.write_str(
                "this link was cut short: copy all of it again, or ask for the description as a file",
            ),
            Self::Damaged => f.write_str(
                "this link is damaged: copy it again, or ask for the description as a file",
            ),
            Self::TooLarge => f.write_str("this link holds more than the limit of 8 MiB"),
        }
    }
}

impl std::error::Error for Error {}

/// The fragment for `text`, without its `#`.
pub fn encode(text: &str) -> String {
    let stream = compress_to_vec_zlib(text.as_bytes(), COMPRESSION_LEVEL);
    format!("v{VERSION}.{}", BASE64.encode(stream))
}

/// The text in a whole URL, or in a fragment with or without its `#`.
pub fn decode(link: &str) -> Result<String, Error> {
    let fragment = link.split_once('#').map_or(link, |(_, fragment)| fragment);
    // Mail wraps and quotes long lines, a sentence's punctuation gets copied along, and browsers escape both.
    let is_from_mail = |c: char| c.is_whitespace() || c == '>' || invisible::has_no_width(c);
    let fragment = percent_decode_str(fragment)
        .decode_utf8_lossy()
        .replace(is_from_mail, "");
    let fragment =
        fragment.trim_end_matches(['.', ',', ';', ':', '!', '?', ')', ']', '"', '\'', '`']);
    let (version, payload) = fragment.split_once('.').unwrap_or((fragment, ""));
    match version.strip_prefix('v') {
        Some(VERSION) => inflate(payload),
        Some(other) if other.parse::<u16>().is_ok() => Err(Error::UnknownVersion(other.into())),
        _ => Err(Error::NoDescription),
    }
}

/// Whether a command-line argument is meant as a link, sound or not, and not as a file's name.
pub fn is_link(argument: &str) -> bool {
    ["http://", "https://", "#v"].iter().any(|start| {
        argument
            .trim_start()
            .trim_start_matches('<')
            .starts_with(start)
    })
}

fn inflate(payload: &str) -> Result<String, Error> {
    // One character alone never makes a byte.
    let whole = payload.len() - usize::from(payload.len() % 4 == 1);
    let stream = BASE64
        .decode(&payload.as_bytes()[..whole])
        .map_err(|_| Error::Damaged)?;
    let bytes =
        decompress_to_vec_zlib_with_limit(&stream, DESCRIPTION_BYTES).map_err(
            |error| match error.status {
                TINFLStatus::FailedCannotMakeProgress | TINFLStatus::NeedsMoreInput => Error::Cut,
                TINFLStatus::HasMoreOutput => Error::TooLarge,
                _ => Error::Damaged,
            },
        )?;
    String::from_utf8(bytes).map_err(|_| Error::Damaged)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const TEXT: &str = "# café\nname: demo\nnodes:\n  - {name: cp1, address: 192.168.1.10}\n";

    /// Written by Python's zlib and base64. It stands for the links that people have kept.
    const VERSION_1: &str = "v1.eJxTVkhOTDu8kisvMTfVSiElNTefKy8_JbXYiktBQVehGiKcXGCoo5CYklKUWlxspWBoaaRnaGahZ6hnaFDLBQCzlBNc";

    #[test]
    fn a_link_of_the_first_version_opens() {
        assert_eq!(decode(VERSION_1).unwrap(), TEXT);
    }

    #[test]
    fn a_link_opens_however_it_was_copied() {
        let (head, tail) = VERSION_1.split_at(20);
        for link in [
            format!("#{VERSION_1}"),
            format!("https://example.net/tools/kubeloom/?from=chat#{VERSION_1}"),
            format!("<http://example.net/#{head}\r\n  {tail}>."),
            format!("#{head}%20{tail}%3E"),
            format!("#{head}\n> {tail}"),
        ] {
            assert!(is_link(&link), "{link}");
            assert_eq!(decode(&link).unwrap(), TEXT, "{link}");
        }
    }

    #[test]
    fn a_link_cut_anywhere_says_so() {
        for length in 2..VERSION_1.len() {
            assert_eq!(decode(&VERSION_1[..length]), Err(Error::Cut), "{length}");
        }
    }

    #[test]
    fn a_changed_character_never_gives_another_text() {
        for at in 3..VERSION_1.len() {
            for replacement in ["A", "z", "%", "é"] {
                let mut link = VERSION_1.to_owned();
                link.replace_range(at..=at, replacement);
                assert!(!decode(&link).is_ok_and(|text| text != TEXT), "{link}");
            }
        }
    }

    #[test]
    fn other_links_are_named_for_what_they_are() {
        assert_eq!(decode("https://example.net/"), Err(Error::NoDescription));
        assert_eq!(decode("#versions"), Err(Error::NoDescription));
        assert_eq!(decode("#v2.abc"), Err(Error::UnknownVersion("2".into())));
    }

    #[test]
    fn inflation_stops_at_the_limit() {
        assert!(decode(&encode(&" ".repeat(DESCRIPTION_BYTES))).is_ok());
        let too_large = encode(&" ".repeat(DESCRIPTION_BYTES + 1));
        assert_eq!(decode(&too_large), Err(Error::TooLarge));
    }

    proptest! {
        #[test]
        fn any_text_comes_back(text in any::<String>()) {
            prop_assert_eq!(decode(&encode(&text)), Ok(text));
        }
    }
}
