//! Walks a value in the stored data model: scalars, lists and maps, with ids named and zeros left out.
//!
//! A struct is a map by field name. A variant is its name, or a map from its name to its contents.

use std::marker::PhantomData;

use ledger_lang::Catalog;
use ledger_lang::catalog::IdKind;
use rmpv::ValueRef;
use serde::ser::{self, Serialize};

use super::Error;

/// What a walk builds: bytes to store, or a hash.
pub trait Output: Sized {
    type List: Default;
    type Entries: Default;

    fn scalar(value: ValueRef) -> Self;
    fn push(list: &mut Self::List, item: Self);
    fn list(list: Self::List) -> Self;
    fn insert(map: &mut Self::Entries, key: Self, value: Self);
    fn map(map: Self::Entries) -> Self;
}

pub fn walk<O: Output>(value: &(impl Serialize + ?Sized), catalog: &Catalog) -> O {
    value.serialize(Walker(catalog, PhantomData)).expect("state holds nothing that cannot be saved").output
}

/// The number inside an id.
struct Index(u32);

impl Output for Index {
    type List = ();
    type Entries = ();

    #[inline]
    fn scalar(value: ValueRef) -> Self {
        Self(value.as_u64().map_or(u32::MAX, |index| index as u32))
    }

    fn push((): &mut (), _: Self) {}

    fn list((): ()) -> Self {
        Self(u32::MAX)
    }

    fn insert((): &mut (), _: Self, _: Self) {}

    fn map((): ()) -> Self {
        Self(u32::MAX)
    }
}

struct Walked<O> {
    output: O,
    /// A map leaves such a value out.
    is_zero: bool,
}

type Outcome<O> = Result<Walked<O>, Error>;

#[inline]
fn scalar<'a, O: Output>(value: impl Into<ValueRef<'a>>, is_zero: bool) -> Outcome<O> {
    Ok(Walked { output: O::scalar(value.into()), is_zero })
}

/// Puts contents under the name of their variant, if they have one.
#[inline]
fn finish<O: Output>(variant: Option<&str>, contents: O, is_zero: bool) -> Outcome<O> {
    let Some(variant) = variant else { return Ok(Walked { output: contents, is_zero }) };
    let mut map = O::Entries::default();
    O::insert(&mut map, O::scalar(variant.into()), contents);
    Ok(Walked { output: O::map(map), is_zero: false })
}

struct Walker<'c, O>(&'c Catalog, PhantomData<O>);

/// A list or a map that is being walked.
struct Compound<'c, O: Output, Items> {
    catalog: &'c Catalog,
    variant: Option<&'static str>,
    items: Items,
    key: Option<O>,
    is_zero: bool,
}

impl<'c, O: Output> Walker<'c, O> {
    #[inline]
    fn begin<Items: Default>(self, variant: Option<&'static str>) -> Result<Compound<'c, O, Items>, Error> {
        Ok(Compound { catalog: self.0, variant, items: Items::default(), key: None, is_zero: true })
    }
}

macro_rules! integers {
    ($($method:ident: $type:ty),*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Outcome<O> {
            scalar(value, value == 0)
        }
    )*};
}

impl<'c, O: Output> ser::Serializer for Walker<'c, O> {
    type Ok = Walked<O>;
    type Error = Error;
    type SerializeSeq = Compound<'c, O, O::List>;
    type SerializeTuple = Compound<'c, O, O::List>;
    type SerializeTupleStruct = Compound<'c, O, O::List>;
    type SerializeTupleVariant = Compound<'c, O, O::List>;
    type SerializeMap = Compound<'c, O, O::Entries>;
    type SerializeStruct = Compound<'c, O, O::Entries>;
    type SerializeStructVariant = Compound<'c, O, O::Entries>;

    integers!(serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64);
    integers!(serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64);

    fn serialize_bool(self, value: bool) -> Outcome<O> {
        scalar(ValueRef::Boolean(value), !value)
    }

    fn serialize_f32(self, value: f32) -> Outcome<O> {
        self.serialize_f64(value.into())
    }

    fn serialize_f64(self, value: f64) -> Outcome<O> {
        scalar(value, value.to_bits() == 0)
    }

    fn serialize_char(self, value: char) -> Outcome<O> {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    fn serialize_str(self, value: &str) -> Outcome<O> {
        scalar(value, value.is_empty())
    }

    fn serialize_bytes(self, value: &[u8]) -> Outcome<O> {
        scalar(value, value.is_empty())
    }

    fn serialize_none(self) -> Outcome<O> {
        scalar(ValueRef::Nil, true)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Outcome<O> {
        Ok(Walked { is_zero: false, ..value.serialize(self)? })
    }

    fn serialize_unit(self) -> Outcome<O> {
        self.serialize_none()
    }

    fn serialize_unit_struct(self, _: &str) -> Outcome<O> {
        self.serialize_none()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Outcome<O> {
        scalar(variant, false)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &str, value: &T) -> Outcome<O> {
        let Some(kind) = IdKind::of_type(name) else { return value.serialize(self) };
        let Index(index) = walk(value, self.0);
        // A client may send any id. One that is out of range must stay so in every catalog.
        self.0.name_of(kind, index).map_or_else(|| scalar(u32::MAX, false), |name| scalar(&*name, false))
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(self, _: &str, _: u32, name: &str, value: &T) -> Outcome<O> {
        finish(Some(name), value.serialize(self)?.output, false)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self::SerializeSeq, Error> {
        self.begin(None)
    }

    fn serialize_tuple(self, _: usize) -> Result<Self::SerializeSeq, Error> {
        self.begin(None)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Self::SerializeSeq, Error> {
        self.begin(None)
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, of: &'static str, _: usize) -> Result<Self::SerializeSeq, Error> {
        self.begin(Some(of))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Self::SerializeMap, Error> {
        self.begin(None)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Self::SerializeMap, Error> {
        self.begin(None)
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        of: &'static str,
        _: usize,
    ) -> Result<Self::SerializeMap, Error> {
        self.begin(Some(of))
    }
}

/// A tuple of zeros is zero, and a sequence only when it is empty.
macro_rules! lists {
    ($($trait:ident::$method:ident, has_fixed_length: $fixed:literal;)*) => {$(
        impl<O: Output> ser::$trait for Compound<'_, O, O::List> {
            type Ok = Walked<O>;
            type Error = Error;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
                let item = value.serialize(Walker(self.catalog, PhantomData))?;
                self.is_zero &= $fixed && item.is_zero;
                O::push(&mut self.items, item.output);
                Ok(())
            }

            fn end(self) -> Outcome<O> {
                finish(self.variant, O::list(self.items), self.is_zero)
            }
        }
    )*};
}

lists! {
    SerializeSeq::serialize_element, has_fixed_length: false;
    SerializeTuple::serialize_element, has_fixed_length: true;
    SerializeTupleStruct::serialize_field, has_fixed_length: true;
    SerializeTupleVariant::serialize_field, has_fixed_length: true;
}

impl<O: Output> Compound<'_, O, O::Entries> {
    #[inline]
    fn insert(&mut self, key: impl FnOnce() -> O, value: &(impl Serialize + ?Sized)) -> Result<(), Error> {
        let value = value.serialize(Walker(self.catalog, PhantomData))?;
        if !value.is_zero {
            self.is_zero = false;
            O::insert(&mut self.items, key(), value.output);
        }
        Ok(())
    }
}

impl<O: Output> ser::SerializeMap for Compound<'_, O, O::Entries> {
    type Ok = Walked<O>;
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        self.key = Some(walk(key, self.catalog));
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        let key = self.key.take().ok_or(Error::Malformed)?;
        self.insert(|| key, value)
    }

    fn end(self) -> Outcome<O> {
        finish(self.variant, O::map(self.items), self.is_zero)
    }
}

macro_rules! structs {
    ($($trait:ident),*) => {$(
        impl<O: Output> ser::$trait for Compound<'_, O, O::Entries> {
            type Ok = Walked<O>;
            type Error = Error;

            #[inline]
            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<(), Error> {
                self.insert(|| O::scalar(name.into()), value)
            }

            fn end(self) -> Outcome<O> {
                ser::SerializeMap::end(self)
            }
        }
    )*};
}

structs!(SerializeStruct, SerializeStructVariant);

impl ser::Error for Error {
    fn custom<T: std::fmt::Display>(_: T) -> Self {
        Self::Malformed
    }
}
