//! The fields of a configuration file, from the type descriptions that Go keeps in every program for reflection.
//! The layout is that of Go's `internal/abi/type.go` on 64-bit machines.

use anyhow::{Context, Result, bail};
use elf::{ElfBytes, endian::LittleEndian};
use memchr::memmem;

use crate::store::Table;

// Offsets in a type's description.
const KIND: usize = 23;
const NAME: usize = 40;
const ELEMENT: usize = 48;
const MAP_VALUE: usize = 56;
const FIELDS: usize = 56;
const FIELD_COUNT: usize = 64;
const FIELD_SIZE: usize = 24;

const STRUCT: u8 = 25;

/// The section that holds the types, and its address.
struct Types<'a> {
    bytes: &'a [u8],
    address: usize,
}

/// The type of each field under `root`, such as `v1beta1.KubeletConfiguration`, by its dotted path.
pub fn fields(binary: &[u8], root: &str) -> Result<Table> {
    let file = ElfBytes::<LittleEndian>::minimal_parse(binary)?;
    let relocatable = file.section_header_by_name(".data.rel.ro")?;
    let section = relocatable.or(file.section_header_by_name(".rodata")?);
    let section = section.context("the program has no section for types")?;
    let (bytes, address) = (
        file.section_data(&section)?.0,
        usize::try_from(section.sh_addr)?,
    );
    // The types open the section, unless the system's linker has put a few bytes of C before them.
    let found = (0..256).step_by(32).find_map(|skip| {
        let types = Types {
            bytes: bytes.get(skip..)?,
            address: address + skip,
        };
        Some((types.find(root)?, types))
    });
    let (at, types) = found.with_context(|| format!("the program has no struct {root}"))?;
    let mut table = Table::new();
    types.add_fields(at, "", &mut table)?;
    Ok(table)
}

impl Types<'_> {
    fn find(&self, name: &str) -> Option<usize> {
        // A type shares its name with the pointer to it, so the name has a star.
        let mut encoded = vec![u8::try_from(name.len() + 1).ok()?, b'*'];
        encoded.extend(name.bytes());
        let at = memmem::find(self.bytes, &encoded)?;
        let reference = u32::try_from(at - 1).ok()?.to_le_bytes();
        memmem::find_iter(self.bytes, &reference)
            .filter_map(|at| at.checked_sub(NAME))
            .find(|&at| at % 8 == 0 && self.kind(at).ok() == Some(STRUCT))
    }

    fn number(&self, at: usize, size: usize) -> Result<usize> {
        let bytes = self.bytes.get(at..at + size).context("outside the types")?;
        Ok(bytes
            .iter()
            .rfold(0, |sum, &byte| sum << 8 | usize::from(byte)))
    }

    fn follow(&self, at: usize) -> Result<usize> {
        let target = self.number(at, 8)?.checked_sub(self.address);
        target.context("a pointer leads outside the types")
    }

    fn kind(&self, at: usize) -> Result<u8> {
        Ok(u8::try_from(self.number(at + KIND, 1)? & 31)?)
    }

    /// A string after its length, and where it ends. The length takes two bytes from 128 on.
    fn text(&self, at: usize) -> Result<(&str, usize)> {
        let (start, length) = match self.number(at, 1)? {
            short @ 0..128 => (at + 1, short),
            low => (at + 2, low & 127 | self.number(at + 1, 1)? << 7),
        };
        let bytes = self.bytes.get(start..start + length);
        Ok((
            str::from_utf8(bytes.context("outside the types")?)?,
            start + length,
        ))
    }

    /// A field's name in JSON: empty where its fields are inlined, and none where it is not written.
    fn json_name(&self, at: usize) -> Result<Option<&str>> {
        let has_tag = self.number(at, 1)? & 2 != 0;
        let (_, end) = self.text(at + 1)?;
        let tag = if has_tag { self.text(end)?.0 } else { "" };
        let name = tag.split_once("json:\"").map(|(_, rest)| rest);
        let name = name.and_then(|rest| rest.split([',', '"']).next());
        Ok(name.filter(|name| *name != "-"))
    }

    fn add_fields(&self, of: usize, prefix: &str, table: &mut Table) -> Result<()> {
        for index in 0..self.number(of + FIELD_COUNT, 8)? {
            let field = self.follow(of + FIELDS)? + index * FIELD_SIZE;
            let inner = self.follow(field + 8)?;
            match self.json_name(self.follow(field)?)? {
                None => {}
                Some("") => self.add_fields(inner, prefix, table)?,
                Some(name) => {
                    let path = format!("{prefix}{name}");
                    let kind = self.describe(inner, &path, table)?;
                    table.insert(path, kind);
                }
            }
        }
        Ok(())
    }

    /// Our name for a type. The fields of a struct are added under `path`.
    fn describe(&self, at: usize, path: &str, table: &mut Table) -> Result<String> {
        let mut inner = |offset| self.describe(self.follow(at + offset)?, path, table);
        let (name, _) = self.text(self.number(at + NAME, 4)? + 1)?;
        let kind = match (self.kind(at)?, name.trim_start_matches('*')) {
            (STRUCT, "v1.Duration") => "duration",
            (STRUCT, "resource.Quantity" | "resource.QuantityValue") => "quantity",
            (STRUCT, "v1.Time") => "time",
            (STRUCT, "v1.TimeOrMetaDuration") => "period",
            (STRUCT, _) => {
                self.add_fields(at, &format!("{path}."), table)?;
                "object"
            }
            (1, _) => "bool",
            (2 | 6, _) => "int64",
            (5, _) => "int32",
            (10, _) => "uint32",
            (13 | 14, _) => "float",
            (21, _) => return Ok(format!("{{}}{}", inner(MAP_VALUE)?)),
            (22, _) => return inner(ELEMENT),
            (23, _) => return Ok(format!("[]{}", inner(ELEMENT)?)),
            (24, _) => "string",
            (kind, _) => bail!("{path} is of Go's kind {kind}, which has no name here yet"),
        };
        Ok(kind.into())
    }
}
