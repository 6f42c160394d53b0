//! `--set` and `--character`: what a batch changes in the game.

use ledger_lang::{Sources, with_override};
use ledger_token::Character;

/// Each is a batch of its own.
const MAX_VARIANTS: usize = 100;

/// `Name=VALUE[,VALUE...]`
#[derive(Clone)]
pub struct Setting {
    name: String,
    values: Vec<String>,
}

impl Setting {
    pub fn parse(text: &str) -> Result<Self, String> {
        let (name, values) = text.split_once('=').ok_or("write it as Name=VALUE, or Name=VALUE,VALUE for a sweep")?;
        let values = Vec::from_iter(values.split(',').map(|value| value.trim().to_owned()));
        if let Some(repeated) = values.iter().enumerate().take(MAX_VARIANTS).find(|(at, it)| values[..*at].contains(it))
        {
            return Err(format!("{:?} is given twice; write a fraction with a point", repeated.1));
        }
        Ok(Self { name: name.trim().into(), values })
    }
}

/// One value for each setting.
pub type Variant<'s> = Vec<(&'s str, &'s str)>;

/// Returns every combination of the values.
pub fn variants(settings: &[Setting]) -> Result<Vec<Variant<'_>>, String> {
    let mut variants = vec![Variant::new()];
    for (at, Setting { name, values }) in settings.iter().enumerate() {
        if settings[..at].iter().any(|earlier| earlier.name == *name) {
            return Err(format!("{name} is set twice; for a sweep, write --set {name}=VALUE,VALUE"));
        }
        if variants.len() * values.len() > MAX_VARIANTS {
            return Err(format!("a sweep may have at most {MAX_VARIANTS} combinations of values"));
        }
        let extended =
            variants.iter().flat_map(|variant| values.iter().map(|it| [&variant[..], &[(&**name, &**it)]].concat()));
        variants = extended.collect();
    }
    Ok(variants)
}

pub fn apply(variant: &Variant, sources: &Sources) -> Result<Sources, String> {
    variant.iter().try_fold(sources.clone(), |sources, (name, value)| {
        with_override(&sources, name, value).map_err(|why| format!("cannot set {name}: {why}"))
    })
}

/// `SEAT=FILE` or `SEAT=JSON`
#[derive(Clone)]
pub struct SeatedCharacter {
    pub seat: String,
    pub file: Option<String>,
    pub claim: Character,
}

impl SeatedCharacter {
    pub fn parse(text: &str) -> Result<Self, String> {
        let (seat, given) = text.split_once('=').ok_or("write a role or a seat's number, `=`, and a file or JSON")?;
        let file = (!given.trim_start().starts_with('{')).then(|| given.to_owned());
        let json = file
            .as_ref()
            .map_or(Ok(given.into()), ledger_text::read)
            .map_err(|it| format!("cannot read {given}: {it}"))?;
        let claim = serde_json::from_str(&json).map_err(|error| format!("this is not a character: {error}"))?;
        Ok(Self { seat: seat.trim().into(), file, claim })
    }
}
