//! Imports in the host go one way, both between its crates and between the modules of each.
//!
//! A module depends on the modules that it declares, and on those that it names by a `crate::` or `super::` path. So a
//! child may not use its parent's items. At each level of nesting, a module stands for everything inside it. An
//! inherent `impl` must be beside its type, since calls to its methods would be a dependency that no path shows.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Attribute, Item, Type};

/// The host's crates from the bottom up, by folder. Each may depend only on those in earlier rows.
const LAYERS: [&[&str]; 5] = [&["common"], &["storage", "transport"], &["rooms"], &["operations"], &["."]];

/// A module's path within its crate.
type Module = Vec<String>;

#[derive(Default)]
struct Crate {
    modules: BTreeSet<Module>,
    /// Each module, with a path from the crate's root that it names.
    references: Vec<(Module, Vec<String>)>,
    detached_impls: Vec<String>,
}

impl Crate {
    fn read(source: &Path) -> Self {
        let mut this = Self::default();
        this.add_module(source, &[], &parse(&source.join("lib.rs")));
        this
    }

    fn add_module(&mut self, source: &Path, module: &[String], items: &[Item]) {
        self.modules.insert(module.to_vec());
        for item in items {
            match item {
                Item::Mod(child) if child.attrs.iter().any(is_cfg_test) => {}
                Item::Mod(child) => {
                    let path = [module, &[child.ident.to_string()]].concat();
                    let folder = source.join(path.join("/"));
                    let file = Some(folder.with_extension("rs")).filter(|file| file.exists());
                    match &child.content {
                        Some((_, items)) => self.add_module(source, &path, items),
                        None => self.add_module(source, &path, &parse(&file.unwrap_or(folder.join("mod.rs")))),
                    }
                    self.references.push((module.to_vec(), path));
                }
                _ => self.add_references(module, item.to_token_stream()),
            }
            if let Some(name) = inherent_impl_of(item).filter(|name| !items.iter().any(|it| defines(it, name))) {
                self.detached_impls.push(format!("{} has an impl of {name}, which is defined elsewhere", show(module)));
            }
        }
    }

    /// It reads tokens, so that it also sees the paths inside macros.
    fn add_references(&mut self, module: &[String], tokens: TokenStream) {
        let tokens = Vec::from_iter(tokens);
        for (at, token) in tokens.iter().enumerate() {
            match token {
                TokenTree::Group(group) => self.add_references(module, group.stream()),
                TokenTree::Ident(word) if word == "crate" || word == "super" => {
                    let is_start =
                        !matches!(&tokens[..at], [.., TokenTree::Ident(_), a, b] if is_colon(a) && is_colon(b));
                    if is_start && tokens.get(at + 1).is_some_and(is_colon) {
                        self.add_path(module, module.to_vec(), &tokens[at..]);
                    }
                }
                _ => {}
            }
        }
    }

    /// Follows a path, and each branch of a `use` tree, from the start of the tokens.
    fn add_path(&mut self, module: &[String], mut path: Vec<String>, tokens: &[TokenTree]) {
        match tokens.first() {
            Some(TokenTree::Ident(word)) if word == "crate" => path.clear(),
            Some(TokenTree::Ident(word)) if word == "super" => _ = path.pop(),
            Some(TokenTree::Ident(word)) if word != "self" => path.push(word.to_string()),
            Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Brace => {
                let inner = Vec::from_iter(group.stream());
                let branches = inner.split(|token| matches!(token, TokenTree::Punct(it) if it.as_char() == ','));
                return branches.filter(|it| !it.is_empty()).for_each(|it| self.add_path(module, path.clone(), it));
            }
            _ => {}
        }
        match tokens {
            [_, a, b, rest @ ..] if is_colon(a) && is_colon(b) => self.add_path(module, path, rest),
            _ => self.references.push((module.to_vec(), path)),
        }
    }

    fn problems(&self) -> Vec<String> {
        let mut edges = BTreeMap::<&[String], BTreeSet<&[String]>>::new();
        for (from, path) in &self.references {
            let to = (0..=path.len()).rev().map(|end| &path[..end]).find(|it| self.modules.contains(*it)).unwrap();
            if from != to {
                // Both ends are lifted to the level at which their paths part.
                let depth = from.iter().zip(to).take_while(|(a, b)| a == b).count() + 1;
                edges.entry(&from[..depth.min(from.len())]).or_default().insert(&to[..depth.min(to.len())]);
            }
        }
        let cycle = edges.keys().find_map(|start| find_cycle(&edges, &mut vec![start], &mut BTreeSet::new()));
        cycle.into_iter().chain(self.detached_impls.clone()).collect()
    }
}

/// Looks for a way from the end of the trail back to its start.
fn find_cycle<'a>(
    edges: &BTreeMap<&'a [String], BTreeSet<&'a [String]>>,
    trail: &mut Vec<&'a [String]>,
    seen: &mut BTreeSet<&'a [String]>,
) -> Option<String> {
    for &next in edges.get(trail.last()?)? {
        trail.push(next);
        if next == trail[0] {
            return Some(trail.iter().map(|module| show(module)).collect::<Vec<_>>().join(" -> "));
        }
        if let Some(cycle) = seen.insert(next).then(|| find_cycle(edges, trail, seen)).flatten() {
            return Some(cycle);
        }
        trail.pop();
    }
    None
}

fn parse(file: &Path) -> Vec<Item> {
    let text = fs::read_to_string(file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    syn::parse_file(&text).unwrap().items
}

fn is_cfg_test(attribute: &Attribute) -> bool {
    attribute.meta.require_list().is_ok_and(|list| list.path.is_ident("cfg") && list.tokens.to_string() == "test")
}

fn is_colon(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == ':')
}

fn inherent_impl_of(item: &Item) -> Option<String> {
    let Item::Impl(block) = item else { return None };
    let (None, Type::Path(target)) = (&block.trait_, &*block.self_ty) else { return None };
    Some(target.path.segments.last()?.ident.to_string())
}

fn defines(item: &Item, name: &str) -> bool {
    matches!(item, Item::Struct(it) if it.ident == name) || matches!(item, Item::Enum(it) if it.ident == name)
}

fn show(module: &[String]) -> String {
    module.iter().fold("crate".into(), |text, name| format!("{text}::{name}"))
}

fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

#[test]
fn no_crate_of_the_host_has_a_cycle_among_its_modules() {
    for name in LAYERS.concat() {
        let read = Crate::read(&folder(name).join("src"));
        assert!(read.modules.len() > 1, "{name}");
        assert_eq!(read.problems(), [""; 0], "in {name}");
    }
}

/// Cargo refuses a cycle of dependencies, but not one that passes through a dev-dependency.
#[test]
fn each_crate_of_the_host_depends_only_on_the_layers_below_it() {
    for entry in fs::read_dir(folder(".")).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        assert!(LAYERS.concat().contains(&&*name) || !entry.path().join("Cargo.toml").exists(), "{name} has no layer");
    }
    for (height, layer) in LAYERS.iter().enumerate() {
        let below: Vec<_> = LAYERS[..height].concat().iter().map(|name| format!("ledger-host-{name}")).collect();
        for name in *layer {
            let text = fs::read_to_string(folder(name).join("Cargo.toml")).unwrap();
            let manifest: toml::Table = toml::from_str(&text).unwrap();
            let tables = manifest.iter().filter(|(key, _)| key.ends_with("dependencies"));
            for dependency in tables.flat_map(|(_, table)| table.as_table().unwrap().keys()) {
                let is_allowed = !dependency.starts_with("ledger-host") || below.contains(dependency);
                assert!(is_allowed, "{name} depends on {dependency}");
            }
        }
    }
}

#[test]
fn the_check_finds_each_kind_of_cycle() {
    let problems = |text: &str| {
        let source = tempfile::tempdir().unwrap();
        fs::write(source.path().join("lib.rs"), text).unwrap();
        Crate::read(source.path()).problems().join("; ")
    };
    let siblings = "crate::a -> crate::b -> crate::a";
    for (text, wanted) in [
        ("mod a { use crate::b::B; } mod b { pub(crate) struct B; }", ""),
        ("mod a { #[cfg(test)] mod tests { use super::*; } }", ""),
        ("mod a { use crate::b::B; } mod b { use super::a::A; }", siblings),
        ("mod a { use crate::{b::{self, B}, c}; } mod b { fn f(x: crate::a::A) {} } mod c {}", siblings),
        ("mod a { fn f() { select! { _ = crate::b::g() => {} } } } mod b { use crate::a; }", siblings),
        (
            "mod a { mod x { use super::super::b::y::Y; } mod z {} } mod b { mod y {} mod w { use crate::a::z; } }",
            siblings,
        ),
        (
            "mod a { use crate::b; } mod b { use crate::c; } mod c { use crate::a; }",
            "crate::a -> crate::b -> crate::c -> crate::a",
        ),
        (
            "mod a { mod x { use super::y::Y; } mod y { use super::x::X; } }",
            "crate::a::x -> crate::a::y -> crate::a::x",
        ),
        ("mod a { struct A; mod x { use super::A; } }", "crate::a -> crate::a::x -> crate::a"),
        ("pub use a::A; mod a {} mod b { use crate::A; }", "crate -> crate::b -> crate"),
        (
            "mod a { struct A; } mod b { use crate::a::A; impl A {} }",
            "crate::b has an impl of A, which is defined elsewhere",
        ),
    ] {
        assert_eq!(problems(text), wanted, "{text}");
    }
}
