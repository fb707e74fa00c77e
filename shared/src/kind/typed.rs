//! The Rust types that decoded option values are read as.

use super::{Format, Kind, Taint, Url};
use crate::{network::Span, release::Version};
use ipnet::IpNet;
use serde_json::Value;
use std::{
    collections::BTreeMap,
    net::{IpAddr, Ipv4Addr},
};

pub type Gates = BTreeMap<String, bool>;
/// Each flag's values: more than one where it is repeated.
pub type Flags = BTreeMap<String, Vec<String>>;

pub trait Typed: Sized {
    const SHAPE: Shape;
    const MAY_BE_UNSET: bool = false;

    /// None for a value of another shape. An unset option is a null.
    fn read(value: Value) -> Option<Self>;

    /// What the checks see of a default that a broken description leaves undecided.
    fn undecided() -> Self;
}

/// The kinds of option that a type can hold.
#[derive(Clone, Copy)]
pub enum Shape {
    Any,
    Bool,
    Integer { most: u32 },
    AnyText,
    Text(Format),
    Taint,
    List(&'static Shape),
    Map(&'static Shape),
}

impl Shape {
    pub const fn fits(self, kind: Kind) -> bool {
        match (self, kind) {
            (Self::Integer { most }, Kind::Integer { max, .. }) => max <= most,
            (Self::List(shape), Kind::List(kind)) | (Self::Map(shape), Kind::Map(_, kind)) => {
                shape.fits(*kind)
            }
            (Self::Map(shape), Kind::Record([(_, first), rest @ ..])) => {
                shape.fits(*first) && self.fits(Kind::Record(rest))
            }
            (Self::Any, _)
            | (Self::Bool, Kind::Bool)
            | (Self::AnyText, Kind::Text(_) | Kind::Choice(_))
            | (Self::Text(Format::Address), Kind::Text(Format::Address))
            | (Self::Text(Format::Range), Kind::Text(Format::Range))
            | (Self::Text(Format::Span), Kind::Text(Format::Span))
            | (Self::Text(Format::Version), Kind::Text(Format::Version | Format::Release))
            | (Self::Text(Format::Url), Kind::Text(Format::Endpoint(_)))
            | (Self::Text(Format::Credential), Kind::Text(Format::Credential))
            | (Self::List(Self::Taint), Kind::Taints)
            | (Self::Map(_), Kind::Record([]))
            | (Self::Map(Self::Bool), Kind::Gates)
            | (Self::Map(Self::List(Self::AnyText)), Kind::Flags) => true,
            _ => false,
        }
    }
}

macro_rules! scalars {
    ($($type:ty: $shape:expr, $read:expr, $undecided:expr;)*) => {$(
        impl Typed for $type {
            const SHAPE: Shape = $shape;

            fn read(value: Value) -> Option<Self> {
                $read(value)
            }

            fn undecided() -> Self {
                $undecided
            }
        }
    )*};
}

scalars! {
    bool: Shape::Bool, plain, false;
    u8: Shape::Integer { most: u8::MAX as u32 }, plain, 0;
    u16: Shape::Integer { most: u16::MAX as u32 }, plain, 0;
    u32: Shape::Integer { most: u32::MAX }, plain, 0;
    String: Shape::AnyText, plain, Self::new();
    IpAddr: Shape::Text(Format::Address), parsed, Ipv4Addr::UNSPECIFIED.into();
    IpNet: Shape::Text(Format::Range), parsed, Self::default();
    Span: Shape::Text(Format::Span), parsed, IpNet::default().into();
    Version: Shape::Text(Format::Version), parsed, Self::default();
    Url: Shape::Text(Format::Url), parsed, Self::default();
    Taint: Shape::Taint, parsed, Self::default();
}

fn plain<T: serde::de::DeserializeOwned>(value: Value) -> Option<T> {
    serde_json::from_value(value).ok()
}

fn parsed<T: std::str::FromStr>(value: Value) -> Option<T> {
    value.as_str()?.parse().ok()
}

macro_rules! containers {
    ($($(<$inner:ident>)? for $type:ty: $shape:expr, |$value:ident| $read:expr;)*) => {$(
        impl$(<$inner: Typed>)? Typed for $type {
            const SHAPE: Shape = $shape;
            const MAY_BE_UNSET: bool = true;

            fn read($value: Value) -> Option<Self> {
                if $value.is_null() { Some(Self::default()) } else { $read }
            }

            fn undecided() -> Self {
                Self::default()
            }
        }
    )*};
}

containers! {
    for Value: Shape::Any, |value| Some(value);
    <T> for Option<T>: T::SHAPE, |value| T::read(value).map(Some);
    <T> for Vec<T>: Shape::List(&T::SHAPE), |value| match value {
        Value::Array(items) => items.into_iter().map(T::read).collect(),
        one => Some(vec![T::read(one)?]),
    };
    <T> for BTreeMap<String, T>: Shape::Map(&T::SHAPE), |value| match value {
        Value::Object(entries) => entries.into_iter().map(|(key, value)| Some((key, T::read(value)?))).collect(),
        _ => None,
    };
}
