//! Converting between the host's types and those that are generated from a WIT version.

use wasmtime::component::Resource;

/// Like `Into`, but for types of other crates, and through options, lists and pairs.
pub(super) trait Convert<T> {
    fn convert(self) -> T;
}

macro_rules! unchanged {
    ($($type:ty),*) => {$(
        impl Convert<Self> for $type {
            fn convert(self) -> Self {
                self
            }
        }
    )*};
}
unchanged!((), bool, u8, u16, u32, u64, f32, f64, String);

impl<T> Convert<Self> for Resource<T> {
    fn convert(self) -> Self {
        self
    }
}

impl<From: Convert<To>, To> Convert<Option<To>> for Option<From> {
    fn convert(self) -> Option<To> {
        self.map(Convert::convert)
    }
}

impl<From: Convert<To>, To> Convert<Vec<To>> for Vec<From> {
    fn convert(self) -> Vec<To> {
        self.into_iter().map(Convert::convert).collect()
    }
}

impl<A: Convert<C>, B: Convert<D>, C, D> Convert<(C, D)> for (A, B) {
    fn convert(self) -> (C, D) {
        (self.0.convert(), self.1.convert())
    }
}

/// Converts structs field by field. It does not compile unless it names every field of the target.
macro_rules! records {
    ($($from:ty => $to:ty { $($field:ident),* })*) => {$(
        impl $crate::wit::convert::Convert<$to> for $from {
            fn convert(self) -> $to {
                type Target = $to;
                Target { $($field: self.$field.convert()),* }
            }
        }
    )*};
}

/// Converts enums variant by variant. It does not compile unless it names every variant of the
/// source.
macro_rules! variants {
    ($($from:ty => $to:ty { $($variant:ident $(($value:ident))?),* })*) => {$(
        impl $crate::wit::convert::Convert<$to> for $from {
            fn convert(self) -> $to {
                type Target = $to;
                match self {
                    $(Self::$variant $(($value))? => Target::$variant $(($value.convert()))?),*
                }
            }
        }
    )*};
}

pub(super) use {records, variants};
