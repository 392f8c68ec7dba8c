//! Converts between offsets in bytes and in UTF-16 code units, which is how browsers count.

/// For one text. An offset inside a character counts as that character's end.
pub struct Offsets {
    /// After each character that is not ASCII: the offset in bytes, and that in code units.
    ends: Vec<[usize; 2]>,
    /// The same before each.
    starts: Vec<[usize; 2]>,
    length: [usize; 2],
}

impl Offsets {
    pub fn new(text: &str) -> Self {
        let (mut starts, mut ends, mut units) = (Vec::new(), Vec::new(), 0);
        for (byte, character) in text.char_indices() {
            if !character.is_ascii() {
                starts.push([byte, units]);
                ends.push([byte + character.len_utf8(), units + character.len_utf16()]);
            }
            units += character.len_utf16();
        }
        Self { ends, starts, length: [text.len(), units] }
    }

    pub fn to_units(&self, byte: usize) -> usize {
        self.convert(byte, 0, 1)
    }

    pub fn to_bytes(&self, unit: usize) -> usize {
        self.convert(unit, 1, 0)
    }

    fn convert(&self, offset: usize, from: usize, to: usize) -> usize {
        let offset = offset.min(self.length[from]);
        let passed = self.starts.partition_point(|start| start[from] < offset);
        let end = passed.checked_sub(1).map_or([0; 2], |last| self.ends[last]);
        end[to] + offset.saturating_sub(end[from])
    }
}

#[cfg(test)]
mod tests {
    use super::Offsets;

    #[test]
    fn every_boundary_is_where_the_encoder_puts_it() {
        let text = "aω€𝑥b\né";
        let offsets = Offsets::new(text);
        for byte in (0..=text.len()).filter(|&byte| text.is_char_boundary(byte)) {
            let unit = text[..byte].encode_utf16().count();
            assert_eq!((offsets.to_units(byte), offsets.to_bytes(unit)), (unit, byte));
        }
        assert_eq!((offsets.to_bytes(4), offsets.to_bytes(99)), (10, text.len()));
    }
}
