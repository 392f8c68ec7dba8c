//! Turns the bytes of a file into text.
//!
//! A byte order mark decides. Without one, zero bytes at every other place mean UTF-16, valid UTF-8 is UTF-8, and
//! anything else is Latin-1. Line ends and spaces stay as they are; the lexer knows them all.

/// How a file was stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Encoding {
    Utf8,
    Utf16 { big_endian: bool },
    Latin1,
}

fn detect(bytes: &[u8]) -> Encoding {
    let head = &bytes[..bytes.len().min(4096)];
    let zeros_from = |first: usize| head.iter().skip(first).step_by(2).filter(|&&byte| byte == 0).count();
    let (even, odd) = (zeros_from(0), zeros_from(1));
    // Even a model with Chinese names and comments has ASCII punctuation, spaces and line ends.
    let dominates = |zeros: usize, others: usize| zeros * 32 > head.len() && zeros > 4 * others;
    match bytes {
        [0xFF, 0xFE, ..] => Encoding::Utf16 { big_endian: false },
        [0xFE, 0xFF, ..] => Encoding::Utf16 { big_endian: true },
        [0xEF, 0xBB, 0xBF, ..] => Encoding::Utf8,
        _ if dominates(odd, even) => Encoding::Utf16 { big_endian: false },
        _ if dominates(even, odd) => Encoding::Utf16 { big_endian: true },
        _ if str::from_utf8(bytes).is_ok() => Encoding::Utf8,
        _ => Encoding::Latin1,
    }
}

/// The text of a file in UTF-8, UTF-16 or Latin-1, without its byte order mark.
///
/// # Errors
/// Says why, if the bytes are not text.
pub fn decode(bytes: &[u8]) -> Result<String, &'static str> {
    let mut text = match detect(bytes) {
        Encoding::Utf8 => str::from_utf8(bytes).map_err(|_| "it starts as UTF-8 but does not go on so")?.to_owned(),
        Encoding::Latin1 => decode_mixed(bytes),
        Encoding::Utf16 { big_endian } => {
            let (pairs, []) = bytes.as_chunks::<2>() else { return Err("its UTF-16 ends inside a character") };
            let unit = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
            char::decode_utf16(pairs.iter().copied().map(unit))
                .collect::<Result<String, _>>()
                .map_err(|_| "its UTF-16 is damaged")?
        }
    };
    if text.contains('\0') {
        return Err("it holds binary data");
    }
    if text.starts_with('\u{FEFF}') {
        text.remove(0);
    }
    Ok(text)
}

/// Latin-1 is almost never valid UTF-8 by chance, so what is valid was pasted in from a UTF-8 file.
fn decode_mixed(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|&byte| windows_1252(byte)));
    }
    text
}

/// Files called Latin-1 are mostly Windows-1252, which has punctuation where Latin-1 has control codes.
fn windows_1252(byte: u8) -> char {
    const PUNCTUATION: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8D}Ž\u{8F}\u{90}‘’“”•–—˜™š›œ\u{9D}žŸ";
    byte.checked_sub(0x80).and_then(|index| PUNCTUATION.chars().nth(index.into())).unwrap_or(byte.into())
}
