//! Stores as maps the lists whose order follows catalog ids, so that they are right again under another numbering.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A list with a place for each id. The zeros at its end do not come back.
pub struct ById<I>(std::marker::PhantomData<I>);

impl<I: ledger_lang::catalog::Id + Ord + Serialize + serde::de::DeserializeOwned> ById<I> {
    pub fn serialize<T: Serialize, S: Serializer>(items: &[T], to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(items.iter().enumerate().map(|(index, item)| (I::from_index(index), item)))
    }

    pub fn deserialize<'de, T, List, D>(from: D) -> Result<List, D::Error>
    where
        T: Deserialize<'de> + Default,
        List: FromIterator<T>,
        D: Deserializer<'de>,
    {
        let mut stored = BTreeMap::<I, T>::deserialize(from)?;
        let length = stored.last_key_value().map_or(0, |(last, _)| last.index() + 1);
        Ok((0..length).map(|index| stored.remove(&I::from_index(index)).unwrap_or_default()).collect())
    }
}

/// Pairs that are sorted by their keys.
pub mod sorted_pairs {
    use super::*;

    pub fn serialize<K: Serialize, V: Serialize, S: Serializer>(pairs: &[(K, V)], to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(pairs.iter().map(|(key, value)| (key, value)))
    }

    pub fn deserialize<'de, K, V, D>(from: D) -> Result<Vec<(K, V)>, D::Error>
    where
        K: Deserialize<'de> + Ord,
        V: Deserialize<'de>,
        D: Deserializer<'de>,
    {
        Ok(BTreeMap::deserialize(from)?.into_iter().collect())
    }
}

/// A sorted set, as a map from each member to `true`.
pub mod sorted_set {
    use super::*;

    pub fn serialize<T: Serialize, S: Serializer>(set: impl IntoIterator<Item = T>, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(set.into_iter().map(|member| (member, true)))
    }

    pub fn deserialize<'de, T, Set, D>(from: D) -> Result<Set, D::Error>
    where
        T: Deserialize<'de> + Ord,
        Set: FromIterator<T>,
        D: Deserializer<'de>,
    {
        Ok(BTreeMap::<T, bool>::deserialize(from)?.into_keys().collect())
    }
}

/// A set of tags, as [`sorted_set`] stores it.
pub mod tag_set {
    use ledger_lang::catalog::{TagId, TagSet};

    use super::*;

    pub fn serialize<S: Serializer>(tags: &TagSet, to: S) -> Result<S::Ok, S::Error> {
        sorted_set::serialize(tags.iter(), to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<TagSet, D::Error> {
        sorted_set::deserialize::<TagId, _, _>(from)
    }
}

/// Gives back the memory of a list that was once long, which the room's size no longer counts.
pub fn shrink_if_sparse<T>(list: &mut Vec<T>) {
    if list.capacity() > 4 * list.len() + 256 {
        list.shrink_to(2 * list.len());
    }
}
