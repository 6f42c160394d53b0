//! Reads a [`Tree`] as a serde type: a missing field is zero, a name is an id, and an unknown field is an error.

use std::cell::RefCell;
use std::sync::Arc;

use ledger_lang::Catalog;
use ledger_lang::catalog::IdKind;
use rustc_hash::FxHashMap;
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, IntoDeserializer, Visitor};

use super::{Error, Tree, read_tree};

/// Reads values whose ids are those of one catalog.
pub struct Decoder {
    catalog: Arc<Catalog>,
    /// Each kind's names are indexed when the first is met.
    ids: RefCell<FxHashMap<IdKind, FxHashMap<String, u32>>>,
}

impl Decoder {
    pub fn new(catalog: Arc<Catalog>) -> Self {
        Self { catalog, ids: RefCell::default() }
    }

    pub fn catalog(&self) -> &Arc<Catalog> {
        &self.catalog
    }

    /// Takes one value from the front of `bytes`.
    pub fn read<T: DeserializeOwned>(&self, bytes: &mut &[u8]) -> Result<T, Error> {
        self.decode(&read_tree(bytes)?)
    }

    pub fn decode<T: DeserializeOwned>(&self, tree: &Tree) -> Result<T, Error> {
        T::deserialize(Node { tree, decoder: self })
    }

    fn id(&self, kind: IdKind, tree: &Tree) -> Result<u32, Error> {
        let mut ids = self.ids.borrow_mut();
        let ids = ids.entry(kind).or_insert_with(|| {
            (0..).map_while(|index| Some((self.catalog.name_of(kind, index)?.into_owned(), index))).collect()
        });
        match (tree.as_str(), tree.as_u64()) {
            (Some(name), _) => ids.get(name).copied().ok_or_else(|| Error::UnknownName(name.into())),
            // Format 1 has only numbers. One that is out of range stays so, and is too small to reserve much.
            (_, Some(index)) => Ok(index.min(ids.len() as u64) as u32),
            (None, None) => Err(Error::Malformed),
        }
    }
}

/// Nil stands for the zero of whatever type is asked for.
#[derive(Clone, Copy)]
struct Node<'a> {
    tree: &'a Tree,
    decoder: &'a Decoder,
}

static ZERO: Tree = Tree::Nil;

impl<'a> Node<'a> {
    fn child(self, tree: &'a Tree) -> Self {
        Self { tree, ..self }
    }

    fn entries(self) -> Result<&'a [(Tree, Tree)], Error> {
        match self.tree {
            Tree::Nil => Ok(&[]),
            Tree::Map(entries) => Ok(entries),
            _ => Err(Error::Malformed),
        }
    }

    fn visit_list<'de, V: Visitor<'de>>(self, items: impl Iterator<Item = &'a Tree>, to: V) -> Result<V::Value, Error> {
        de::Deserializer::deserialize_any(SeqDeserializer::new(items.map(|item| self.child(item))), to)
    }
}

macro_rules! with_zero {
    ($($($method:ident)* => $visit:ident($zero:expr);)*) => {$($(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            if self.tree.is_nil() { visitor.$visit($zero) } else { self.deserialize_any(visitor) }
        }
    )*)*};
}

impl<'de> de::Deserializer<'de> for Node<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.tree {
            Tree::Nil => visitor.visit_unit(),
            Tree::Boolean(truth) => visitor.visit_bool(*truth),
            Tree::Integer(n) => match n.as_u64() {
                Some(n) => visitor.visit_u64(n),
                None => visitor.visit_i64(n.as_i64().ok_or(Error::Malformed)?),
            },
            Tree::F64(number) => visitor.visit_f64(*number),
            Tree::String(text) => visitor.visit_str(text.as_str().ok_or(Error::Malformed)?),
            Tree::Binary(bytes) => visitor.visit_bytes(bytes),
            Tree::Array(items) => self.visit_list(items.iter(), visitor),
            Tree::Map(_) => self.deserialize_map(visitor),
            Tree::F32(_) | Tree::Ext(..) => Err(Error::Malformed),
        }
    }

    with_zero! {
        deserialize_bool => visit_bool(false);
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 => visit_i64(0);
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 => visit_u64(0);
        deserialize_f32 deserialize_f64 => visit_f64(0.0);
        deserialize_str deserialize_string => visit_str("");
        deserialize_bytes deserialize_byte_buf => visit_bytes(&[]);
        deserialize_seq => visit_seq(SeqDeserializer::new(std::iter::empty::<Self>()));
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.tree.is_nil() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &str, visitor: V) -> Result<V::Value, Error> {
        match IdKind::of_type(name) {
            Some(kind) => visitor.visit_newtype_struct(self.decoder.id(kind, self.tree)?.into_deserializer()),
            None => visitor.visit_newtype_struct(self),
        }
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Error> {
        if self.tree.is_nil() {
            return self.visit_list(std::iter::repeat_n(&ZERO, length), visitor);
        }
        self.deserialize_any(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(self, _: &str, length: usize, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_tuple(length, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let entries = self.entries()?.iter().map(|(key, value)| (self.child(key), self.child(value)));
        visitor.visit_map(MapDeserializer::new(entries))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _type_name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let entries = self.entries()?;
        for (key, _) in entries {
            let field = key.as_str().ok_or(Error::Malformed)?;
            // To pass over a field that a later release stored would lose it.
            if !fields.contains(&field) {
                return Err(Error::Newer(field.into()));
            }
        }
        #[cfg(test)]
        super::coverage::record(_type_name, fields, entries.iter().map(|(key, _)| key));
        let stored = |field| entries.iter().find(|(key, _)| key.as_str() == Some(field)).map_or(&ZERO, |it| &it.1);
        self.visit_list(fields.iter().map(|field| stored(field)), visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _type_name: &'static str,
        _variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let (variant, contents) = match self.tree {
            Tree::String(_) => (self.tree, &ZERO),
            Tree::Map(entries) if entries.len() == 1 => (&entries[0].0, &entries[0].1),
            _ => return Err(Error::Malformed),
        };
        #[cfg(test)]
        super::coverage::record(_type_name, _variants, [variant]);
        visitor.visit_enum(Variant { name: self.child(variant), contents: self.child(contents) })
    }

    serde::forward_to_deserialize_any!(char unit unit_struct identifier ignored_any);
}

struct Variant<'a> {
    name: Node<'a>,
    contents: Node<'a>,
}

impl<'de, 'a> de::EnumAccess<'de> for Variant<'a> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: de::DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Error> {
        let name = self.name.tree.as_str().ok_or(Error::Malformed)?;
        Ok((seed.deserialize(name.into_deserializer())?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        de::Deserialize::deserialize(self.contents)
    }

    fn newtype_variant_seed<S: de::DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self.contents)
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Error> {
        de::Deserializer::deserialize_tuple(self.contents, length, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: &'static [&'static str], visitor: V) -> Result<V::Value, Error> {
        de::Deserializer::deserialize_struct(self.contents, "variant", fields, visitor)
    }
}

impl IntoDeserializer<'_, Error> for Node<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl de::Error for Error {
    fn custom<T: std::fmt::Display>(_: T) -> Self {
        Self::Malformed
    }

    fn unknown_variant(variant: &str, _: &[&str]) -> Self {
        Self::Newer(variant.into())
    }
}
