"""Cuts the fonts of documents out of Debian's. Their licences ask that a changed font be renamed."""

from fontTools import subset
from fontTools.ttLib import TTFont

CMU = "/usr/share/fonts/truetype/cmu/"
LATIN_MODERN_MATH = "/usr/share/texmf/fonts/opentype/public/lm-math/latinmodern-math.otf"
TEXT = "20-7E,A0-17F,218-21B,386-3CE,400-45F,490-491,2010-2026,20AC,2126,2212,FFFD"
MATH = (
    "20-7E,A0,A8,AC,B1,B7,D7,2D9,391-3A9,3B1-3C9,2032,210E,2190-2194,21AA,21D2,2202,2207,2211,2212,221A,221E,"
    "2227,2228,222B,2248,2260,2264,2265,22C5,22EF,27E8,27E9,1D434-1D467,1D6E2-1D71B"
)
FONTS = [
    (CMU + "cmunrm.ttf", "Roman.ttf", TEXT + ",1EA0-1EF9"),
    (CMU + "cmunbx.ttf", "Bold.ttf", TEXT),
    (CMU + "cmunti.ttf", "Italic.ttf", TEXT),
    (CMU + "cmuntt.ttf", "Mono.ttf", TEXT),
    (LATIN_MODERN_MATH, "Math.otf", MATH),
]


def narrow_underscore(font):
    """Names are full of underscores, and one as wide as an M tears them apart."""
    name = font.getBestCmap()[ord("_")]
    glyph, (advance, _) = font["glyf"][name], font["hmtx"][name]
    glyph.coordinates.scale((0.5, 1))
    glyph.coordinates.toInt()
    glyph.recalcBounds(font["glyf"])
    font["hmtx"][name] = (advance // 2, glyph.xMin)


for source, target, characters in FONTS:
    font = TTFont(source, recalcTimestamp=False)
    options = subset.Options(hinting=False, notdef_outline=True, layout_features=[], name_IDs=[0, 1, 2, 4, 6, 13, 14])
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "kern"]
    cutter = subset.Subsetter(options)
    cutter.populate(unicodes=subset.parse_unicodes(characters))
    cutter.subset(font)
    if target in ("Roman.ttf", "Bold.ttf", "Italic.ttf"):
        narrow_underscore(font)
    name = "Halfarrow" + target.split(".")[0]
    for record in font["name"].names:
        if record.nameID in (1, 4, 6):
            record.string = name
    if "CFF " in font:
        outlines = font["CFF "].cff
        outlines.fontNames = [name]
        outlines[0].FullName = outlines[0].FamilyName = name
    font.save(target)
