//! Embeds the glyphs that a PDF uses, with the characters that they stand for.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash};
use std::io;

use pdf_writer::types::{CidFontType, FontFlags, SystemInfo, UnicodeCmap};
use pdf_writer::{Filter, Name, Pdf, Rect, Ref, Str};
use rustc_hash::FxBuildHasher;
use skrifa::{FontRef, Tag};
use subsetter::GlyphRemapper;

use super::file::compressed;
use crate::font::{Face, Glyph};

const IDENTITY: SystemInfo = SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };

#[derive(Default)]
pub struct Fonts(BTreeMap<Face, Subset>);

struct Subset {
    codes: GlyphRemapper,
    glyphs: BTreeMap<u16, Glyph>,
}

pub fn resource_name(face: Face) -> String {
    format!("F{}", face as u8)
}

impl Fonts {
    /// The glyph's number in the embedded font.
    pub fn code(&mut self, glyph: Glyph) -> u16 {
        let empty = || Subset { codes: GlyphRemapper::new(), glyphs: BTreeMap::new() };
        let subset = self.0.entry(glyph.face).or_insert_with(empty);
        let code = subset.codes.remap(glyph.id);
        subset.glyphs.entry(code).or_insert(glyph);
        code
    }

    pub fn write(&self, pdf: &mut Pdf, next: &mut Ref) -> io::Result<Vec<(Face, Ref)>> {
        self.0.iter().map(|(&face, subset)| Ok((face, subset.write(face, pdf, next)?))).collect()
    }
}

impl Subset {
    fn write(&self, face: Face, pdf: &mut Pdf, next: &mut Ref) -> io::Result<Ref> {
        let [font, descendant, descriptor, characters, program] = [(); 5].map(|()| next.bump());
        let data = subsetter::subset(face.data(), 0, &self.codes).map_err(io::Error::other)?;
        let cff = FontRef::new(&data).map_err(io::Error::other)?.table_data(Tag::new(b"CFF "));
        let name = format!("{}+Halfarrow{face:?}", tag(self.codes.remapped_gids().collect::<Vec<_>>()));
        let name = Name(name.as_bytes());
        pdf.type0_font(font)
            .base_font(name)
            .encoding_predefined(Name(b"Identity-H"))
            .descendant_font(descendant)
            .to_unicode(characters);

        let mut cid_font = pdf.cid_font(descendant);
        cid_font.subtype(if cff.is_some() { CidFontType::Type0 } else { CidFontType::Type2 });
        cid_font.base_font(name).system_info(IDENTITY).font_descriptor(descriptor);
        if cff.is_none() {
            cid_font.cid_to_gid_map_predefined(Name(b"Identity"));
        }
        let width = |id: u16| 1000.0 * Glyph { face, id, character: ' ' }.metrics().advance;
        cid_font.widths().consecutive(0, self.codes.remapped_gids().map(width));
        drop(cid_font);

        let mut about = pdf.font_descriptor(descriptor);
        about.name(name).flags(FontFlags::SYMBOLIC).bbox(Rect::new(-300.0, -1300.0, 1500.0, 1800.0));
        about.italic_angle(if face == Face::Italic { -14.0 } else { 0.0 });
        about.ascent(750.0).descent(-250.0).cap_height(683.0).stem_v(70.0);
        match cff {
            Some(_) => about.font_file3(program),
            None => about.font_file2(program),
        };
        drop(about);

        let mut map = UnicodeCmap::<u16>::new(Name(b"Custom"), IDENTITY);
        self.glyphs.iter().for_each(|(&code, glyph)| map.pair(code, glyph.character));
        pdf.stream(characters, &compressed(&map.finish())).filter(Filter::FlateDecode);

        let packed = compressed(cff.map_or(&data, |table| table.as_bytes()));
        let mut stream = pdf.stream(program, &packed);
        stream.filter(Filter::FlateDecode);
        match cff {
            Some(_) => stream.pair(Name(b"Subtype"), Name(b"CIDFontType0C")),
            None => stream.pair(Name(b"Length1"), data.len() as i32),
        };
        Ok(font)
    }
}

/// Six capitals that tell this subset from others when files are merged.
fn tag(glyphs: impl Hash) -> String {
    let hash = FxBuildHasher.hash_one(glyphs);
    (0..6).map(|k| char::from(b'A' + (hash / 26_u64.pow(k) % 26) as u8)).collect()
}
