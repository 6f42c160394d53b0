//! Looks a file over before the `tiled` crate reads it, since that trusts every size and depth that a file gives.

use std::io::{self, Read};

use base64::Engine;
use flate2::read::{GzDecoder, ZlibDecoder};
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::{Options, USUAL_SOLID_LAYER};
use crate::limits::MAX_TILES;

const MAX_DEPTH: usize = 32;
/// In all the tilesets of one file.
const MAX_TILESET_TILES: u64 = 1 << 20;
const MAX_SOLID_TILE_LAYERS: usize = 8;
const MAX_LISTED_LAYERS: usize = 20;

fn attribute(element: &BytesStart, name: &str) -> Option<String> {
    Some(element.try_get_attribute(name).ok()??.unescape_value().ok()?.into_owned())
}

fn number(element: &BytesStart, name: &str) -> u64 {
    attribute(element, name).and_then(|text| text.parse().ok()).unwrap_or(0)
}

/// Calls `visit` with each element and its depth. If that returns true, it is given the element's text instead of its
/// children, with the element's range in the file.
fn walk(
    text: &str,
    mut visit: impl FnMut(&BytesStart, usize, Option<(&str, std::ops::Range<usize>)>) -> Result<bool, String>,
) -> Result<(), String> {
    let (mut reader, mut depth, mut tiles) = (Reader::from_str(text), 0_usize, 0_u64);
    reader.expand_empty_elements(true);
    loop {
        let start = reader.buffer_position();
        let malformed =
            |error| format!("on line {}, {error}", text.bytes().take(start).filter(|&it| it == b'\n').count() + 1);
        match reader.read_event().map_err(malformed)? {
            Event::Start(element) => {
                tiles = tiles.saturating_add(number(&element, "tilecount"));
                if depth > MAX_DEPTH || tiles > MAX_TILESET_TILES {
                    return Err(format!(
                        "it may nest {MAX_DEPTH} deep, and its tilesets may have {MAX_TILESET_TILES} tiles"
                    ));
                }
                if visit(&element, depth, None)? {
                    let inner = reader.read_text(element.name()).map_err(malformed)?;
                    visit(&element, depth, Some((&inner, start..reader.buffer_position())))?;
                } else {
                    depth += 1;
                }
            }
            Event::End(_) => depth = depth.saturating_sub(1),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

/// The paths, from a file's own folder, of the templates that it uses, and of the tilesets if it places tiles as objects.
pub fn dependencies(text: &str) -> Vec<String> {
    let (mut templates, mut tilesets, mut places_tiles) = (std::collections::BTreeSet::new(), Vec::new(), false);
    // Reading the map reports a file that is malformed.
    let _ = walk(text, |element, _, _| {
        match element.name().as_ref() {
            b"tileset" => tilesets.extend(attribute(element, "source").filter(|path| path.ends_with(".tsx"))),
            b"object" => {
                templates.extend(attribute(element, "template"));
                places_tiles |= attribute(element, "gid").is_some();
            }
            _ => {}
        }
        Ok(false)
    });
    templates.into_iter().chain(tilesets.into_iter().filter(|_| places_tiles)).collect()
}

/// Checks a template or a tileset.
pub(super) fn check_dependency(text: &str) -> Result<(), String> {
    walk(text, |element, _, _| match attribute(element, "template") {
        Some(_) => Err("it uses a template itself".into()),
        None => Ok(false),
    })
}

/// Returns a map's text without the tiles of the layers that do not block.
pub(super) fn screen(text: &str, options: &Options) -> Result<String, String> {
    let (mut kept, mut copied, mut size, mut solid_layers) = (String::new(), 0, None, 0);
    // `open` has the depth and the name of the layer or group that makes the present element solid.
    let (mut names, mut open, mut has_tileset) = (Vec::new(), None::<(usize, String)>, false);
    walk(text, |element, depth, inner| {
        open.take_if(|(solid_depth, _)| *solid_depth >= depth);
        match (element.name().as_ref(), inner) {
            (b"map", _) if depth == 0 => size = Some(check_map(element)?),
            (b"layer" | b"objectgroup" | b"group", _) => {
                let name = attribute(element, "name").unwrap_or_default();
                open = open.take().or(options.is_solid(&name).then(|| (depth, name.clone())));
                if element.name().as_ref() == b"layer"
                    && size != Some([number(element, "width"), number(element, "height")])
                {
                    return Err(format!("layer {name:?} is not the size of the map"));
                }
                names.push(name);
            }
            (b"tileset", _) => has_tileset |= number(element, "firstgid") == 1,
            (b"data", None) => return Ok(true),
            (b"data", Some((_, range))) if open.is_none() => {
                kept += &text[std::mem::replace(&mut copied, range.end)..range.start];
            }
            (b"data", Some((data, _))) => {
                solid_layers += 1;
                if solid_layers > MAX_SOLID_TILE_LAYERS {
                    return Err(format!("at most {MAX_SOLID_TILE_LAYERS} layers of tiles may be solid"));
                }
                let checked = match has_tileset {
                    true => check_tiles(element, data, size.map_or(0, |[width, height]| width * height)),
                    // The `tiled` crate would read its tiles as empty.
                    false => Err("has no tileset before it".into()),
                };
                checked.map_err(|why| format!("layer {:?} {why}", names.last().map_or("", String::as_str)))?;
            }
            _ => {}
        }
        Ok(false)
    })?;
    size.ok_or("it is not a Tiled map: save it as TMX")?;
    check_solid_layers(&names, options)?;
    Ok(kept + &text[copied..])
}

/// Returns its width and its height.
fn check_map(map: &BytesStart) -> Result<[u64; 2], String> {
    let size @ [width, height] = [number(map, "width"), number(map, "height")];
    match attribute(map, "orientation") {
        Some(other) if other != "orthogonal" => Err(format!("it is {other}, and only orthogonal maps are read")),
        _ if number(map, "infinite") != 0 => Err("it is infinite: untick Infinite in the map's properties".into()),
        _ if width.max(height) > MAX_TILES.into() => {
            Err(format!("it is {width} by {height} tiles, and the limit is {MAX_TILES} by {MAX_TILES}"))
        }
        _ if [width, height, number(map, "tilewidth"), number(map, "tileheight")].contains(&0) => {
            Err("it has no width or height, or its tiles have none".into())
        }
        _ => Ok(size),
    }
}

fn check_tiles(element: &BytesStart, data: &str, expected: u64) -> Result<(), String> {
    let count =
        |bytes: &mut dyn Read| io::copy(&mut bytes.take(4 * expected + 4), &mut io::sink()).ok().map(|it| it / 4);
    let decoded = || base64::engine::general_purpose::STANDARD.decode(data.trim()).ok();
    let found = match (attribute(element, "encoding").as_deref(), attribute(element, "compression").as_deref()) {
        _ if data.contains(['<', '&']) && attribute(element, "encoding").is_some() => None,
        (Some("csv"), None) => Some(data.split(',').count() as u64),
        (Some("base64"), None) => decoded().and_then(|bytes| count(&mut &bytes[..])),
        (Some("base64"), Some("zlib")) => decoded().and_then(|bytes| count(&mut ZlibDecoder::new(&bytes[..]))),
        (Some("base64"), Some("gzip")) => decoded().and_then(|bytes| count(&mut GzDecoder::new(&bytes[..]))),
        _ => return Err("is saved as XML or with Zstandard: set the map's Tile Layer Format to CSV or zlib".into()),
    };
    if found == Some(expected) { Ok(()) } else { Err(format!("is damaged: it does not hold {expected} tiles")) }
}

fn check_solid_layers(names: &[String], options: &Options) -> Result<(), String> {
    let missing = match options.solid {
        [] => (!names.iter().any(|name| options.is_solid(name))).then_some(USUAL_SOLID_LAYER),
        wanted => wanted.iter().copied().find(|wanted| !names.iter().any(|name| name == wanted)),
    };
    missing.map_or(Ok(()), |missing| {
        let listed = &names[..names.len().min(MAX_LISTED_LAYERS)];
        Err(format!("it has no layer named {missing:?}: name those that block in a `solid` line, from {listed:?}"))
    })
}
