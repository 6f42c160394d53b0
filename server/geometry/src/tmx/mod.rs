//! Reads a map that the Tiled editor has saved.

mod objects;
mod screen;
mod tiles;

use std::io::{self, Cursor};
use std::path::Path;

use tiled::{Layer, LayerType, Loader, TileLayer};

pub use self::screen::dependencies;
use crate::limits::{MAX_CORNERS, MAX_MAP_COORDINATE};
use crate::vector::Vector;
use crate::{Point, Shapes};

/// Stands in for a tileset that was not given. Only a tile that is placed as an object needs the real one.
const EMPTY_TILESET: &str = r#"<tileset name="" tilewidth="0" tileheight="0" tilecount="0" columns="0"></tileset>"#;
/// The layer that blocks, in any case, unless others are named.
const USUAL_SOLID_LAYER: &str = "walls";

pub struct Options<'a> {
    /// The width and the height of a tile, in units.
    pub scale: f64,
    /// The names of the layers and groups that block.
    pub solid: &'a [&'a str],
    /// Gives the text of one of the [`dependencies`], by its path from the map's folder.
    pub read: &'a dyn Fn(&str) -> Option<&'a str>,
}

impl Options<'_> {
    fn is_solid(&self, layer: &str) -> bool {
        if self.solid.is_empty() { layer.eq_ignore_ascii_case(USUAL_SOLID_LAYER) } else { self.solid.contains(&layer) }
    }
}

#[derive(Debug, Default)]
pub struct TiledMap {
    pub shapes: Shapes,
    /// The named points, in the file's order.
    pub marks: Vec<(String, Point)>,
}

/// The error says what is wrong, and names the layer or the object.
pub fn read(text: &str, options: &Options) -> Result<TiledMap, String> {
    const MAIN: &str = "./";
    let screened = screen::screen(text, options)?;
    let open = |path: &Path| {
        let path = path.to_string_lossy();
        let text = match (options.read)(&path) {
            _ if path == MAIN => &screened,
            Some(text) => screen::check_dependency(text).map(|()| text).map_err(io::Error::other)?,
            None if path.ends_with(".tx") => return Err(io::Error::other("the template cannot be read")),
            None => EMPTY_TILESET,
        };
        Ok(Cursor::new(text))
    };
    let source = Loader::with_reader(open).load_tmx_map(MAIN).map_err(|error| error.to_string())?;
    let pixel =
        Vector::new(options.scale / f64::from(source.tile_width), options.scale / f64::from(source.tile_height));
    let mut reader = Reader { options, pixel, map: TiledMap::default() };
    let size = Vector::new(source.width.into(), source.height.into()) * options.scale;
    reader.map.shapes.edge = Some([[0; 2], to_point(size).map_err(|why| format!("its far corner {why}"))?]);
    source.layers().try_for_each(|layer| reader.layer(layer, Vector::default(), false))?;
    Ok(reader.map)
}

struct Reader<'r, 'a> {
    options: &'r Options<'a>,
    /// The width and the height of a pixel, in units.
    pixel: Vector,
    map: TiledMap,
}

impl Reader<'_, '_> {
    /// `offset` is that of its groups, in pixels.
    fn layer(&mut self, layer: Layer, offset: Vector, is_in_solid: bool) -> Result<(), String> {
        let offset = offset + Vector::new(layer.offset_x.into(), layer.offset_y.into());
        let is_solid = is_in_solid || self.options.is_solid(&layer.name);
        let read = match layer.layer_type() {
            LayerType::Group(group) => return group.layers().try_for_each(|it| self.layer(it, offset, is_solid)),
            LayerType::Objects(objects) => objects.objects().try_for_each(|object| {
                let name = if object.name.is_empty() { String::new() } else { format!(" {:?}", object.name) };
                self.object(&object, offset, is_solid).map_err(|why| format!("object {}{name} {why}", object.id()))
            }),
            LayerType::Tiles(TileLayer::Finite(tiles)) if is_solid => self.tiles(&tiles, offset),
            LayerType::Tiles(_) | LayerType::Image(_) => Ok(()),
        };
        let checked = read.and_then(|()| check_corners(self.map.shapes.corners()));
        checked.map_err(|why| format!("in layer {:?}, {why}", layer.name))
    }

    fn to_units(&self, pixels: Vector) -> Vector {
        Vector::new(pixels.x * self.pixel.x, pixels.y * self.pixel.y)
    }
}

fn check_corners(corners: usize) -> Result<(), String> {
    if corners > MAX_CORNERS { Err(format!("the obstacles come to more than {MAX_CORNERS} corners")) } else { Ok(()) }
}

fn to_point(units: Vector) -> Result<Point, String> {
    // Written so that NaN fails it.
    if units.x.abs() <= MAX_MAP_COORDINATE && units.y.abs() <= MAX_MAP_COORDINATE {
        return Ok([units.x, units.y].map(|axis| (axis * 1e6).round() as i64));
    }
    Err(format!("lies more than {MAX_MAP_COORDINATE} units from the origin"))
}
