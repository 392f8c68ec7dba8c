//! The embedded fonts and the sizes of their glyphs, in ems. A font is read when it is first needed.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use skrifa::instance::{LocationRef, Size};
use skrifa::raw::TableProvider;
use skrifa::raw::tables::math::StretchAxis;
use skrifa::{FontRef, GlyphId, MetadataProvider};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Face {
    Roman,
    Bold,
    Italic,
    Mono,
    Math,
    Drawing,
}

#[derive(Clone, Copy, Debug)]
pub struct Glyph {
    pub face: Face,
    pub id: u16,
    /// What a reader gets by copying it.
    pub character: char,
}

#[derive(Clone, Copy, Debug)]
pub struct Metrics {
    pub advance: f32,
    pub height: f32,
    pub depth: f32,
    /// How far a slanted letter leans out to the right.
    pub overhang: f32,
    /// Where an accent is centred.
    pub accent: f32,
}

struct Font {
    ids: FxHashMap<u32, u16>,
    metrics: Vec<Metrics>,
}

impl Face {
    pub fn data(self) -> &'static [u8] {
        match self {
            Self::Roman => include_bytes!("../fonts/Roman.ttf"),
            Self::Bold => include_bytes!("../fonts/Bold.ttf"),
            Self::Italic => include_bytes!("../fonts/Italic.ttf"),
            Self::Mono => include_bytes!("../fonts/Mono.ttf"),
            Self::Math => include_bytes!("../fonts/Math.otf"),
            Self::Drawing => halfarrow_render::DRAWING_FONT,
        }
    }

    pub fn tables(self) -> FontRef<'static> {
        FontRef::new(self.data()).expect("the embedded fonts are valid")
    }

    pub fn units_per_em(self) -> f32 {
        self.tables().head().map_or(1000.0, |head| f32::from(head.units_per_em()))
    }

    fn font(self) -> &'static Font {
        static FONTS: [OnceLock<Font>; 6] = [const { OnceLock::new() }; 6];
        FONTS[self as usize].get_or_init(|| Font::read(self))
    }

    /// From this face, or else from another that has the character.
    pub fn glyph(self, character: char) -> Option<Glyph> {
        let find = |face: Self| Some(Glyph { face, id: *face.font().ids.get(&character.into())?, character });
        [self, Self::Roman, Self::Math, Self::Drawing].into_iter().find_map(find)
    }

    /// A character that no face has is spelt by its number, so that it neither vanishes nor looks like another.
    pub fn glyphs(self, text: &str) -> Vec<Glyph> {
        let mut glyphs = Vec::with_capacity(text.len());
        for character in crate::printable(text).chars() {
            match self.glyph(character) {
                Some(glyph) => glyphs.push(glyph),
                None => glyphs.extend(Self::Mono.glyphs(&code_point(character))),
            }
        }
        glyphs
    }
}

pub fn code_point(character: char) -> String {
    format!("[U+{:04X}]", u32::from(character))
}

impl Font {
    fn read(face: Face) -> Self {
        let (font, em) = (face.tables(), face.units_per_em());
        let sizes = font.glyph_metrics(Size::unscaled(), LocationRef::default());
        let info = font.math().and_then(|math| math.math_glyph_info()).ok();
        let corrections = info.as_ref().and_then(|info| info.math_italics_correction_info()?.ok());
        let accents = info.as_ref().and_then(|info| info.math_top_accent_attachment()?.ok());
        let measure = |id: GlyphId| {
            let (advance, bounds) = (sizes.advance_width(id).unwrap_or(0.0), sizes.bounds(id).unwrap_or_default());
            let correction = corrections.as_ref().and_then(|it| it.correction(id));
            let accent = accents.as_ref().and_then(|it| it.attachment(id));
            Metrics {
                advance: advance / em,
                height: bounds.y_max / em,
                depth: -bounds.y_min / em,
                overhang: correction.map_or((bounds.x_max - advance).max(0.0), |it| it as f32) / em,
                accent: accent.map_or(advance / 2.0, |it| it as f32) / em,
            }
        };
        Self {
            ids: font.charmap().mappings().map(|(character, id)| (character, id.to_u32() as u16)).collect(),
            metrics: (0..sizes.glyph_count()).map(GlyphId::new).map(measure).collect(),
        }
    }
}

impl Glyph {
    pub fn metrics(self) -> Metrics {
        self.face.font().metrics[usize::from(self.id)]
    }

    fn span(self) -> f32 {
        self.metrics().height + self.metrics().depth
    }
}

/// A bracket or a root sign at least `span` tall: its glyphs, each with the height of its foot above the lowest.
pub fn grown(character: char, span: f32) -> Vec<(Glyph, f32)> {
    /// Of neighbouring parts, so that no seam shows.
    const OVERLAP: f32 = 0.02;
    let plain = Face::Math.glyphs(&character.to_string())[0];
    let variants = Face::Math.tables().math().and_then(|math| math.math_variants()).ok();
    let Some(sizes) = variants.and_then(|it| it.glyph_construction(plain.id.into(), StretchAxis::Vertical)) else {
        return vec![(plain, 0.0)];
    };
    let whole = sizes.math_glyph_variant_records().iter().map(|it| Glyph { id: it.variant_glyph().to_u16(), ..plain });
    let (enough, Some(Ok(assembly))) = (whole.clone().find(|glyph| glyph.span() >= span), sizes.glyph_assembly())
    else {
        return vec![(plain, 0.0)];
    };
    if let Some(glyph) = enough {
        return vec![(glyph, 0.0)];
    }
    let mut parts: Vec<Glyph> = Vec::new();
    let length = |parts: &[Glyph]| parts.iter().map(|part| part.span()).sum::<f32>();
    for repeats in 1.. {
        parts.clear();
        for (k, part) in assembly.part_records().iter().enumerate() {
            let glyph =
                Glyph { id: part.glyph_id().to_u16(), character: if k == 0 { character } else { ' ' }, ..plain };
            let is_extender = part.part_flags().bits() & 1 == 1;
            parts.extend(std::iter::repeat_n(glyph, if is_extender { repeats } else { 1 }));
        }
        if length(&parts) - OVERLAP * parts.len() as f32 >= span {
            break;
        }
    }
    let overlap = (length(&parts) - span) / (parts.len() - 1) as f32;
    let placed = |foot: &mut f32, part: Glyph| Some((part, std::mem::replace(foot, *foot + part.span() - overlap)));
    parts.into_iter().scan(0.0, placed).collect()
}
