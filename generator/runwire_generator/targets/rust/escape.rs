//! Finds and reads the escapes of JSON strings.

/// Finds the next quote, backslash or control character, or else the end.
#[inline]
pub fn end_of_plain(bytes: &[u8], mut at: usize) -> usize {
    let each = |byte: u8| u64::from_le_bytes([byte; 8]);
    // Eight bytes at a time. Subtracting sets the high bit of the first byte that is too small.
    while let Some(chunk) = bytes.get(at..at + 8) {
        let word = u64::from_le_bytes(chunk.try_into().expect("it has eight bytes"));
        let equal = |byte| (word ^ each(byte)).wrapping_sub(each(1));
        let control = word.wrapping_sub(each(b' '));
        let found = (control | equal(b'"') | equal(b'\\')) & !word & each(0x80);
        if found != 0 {
            return at + found.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    let is_plain = |&&c: &&u8| c >= b' ' && c != b'"' && c != b'\\';
    at + bytes[at..].iter().take_while(is_plain).count()
}

/// Returns the UTF-16 unit that an escape stands for, and the length of the escape.
#[inline]
pub fn escape_at(bytes: &[u8], at: usize) -> Option<(u16, usize)> {
    let byte = match *bytes.get(at..at + 2)? {
        [b'\\', b'n'] => b'\n',
        [b'\\', b't'] => b'\t',
        [b'\\', b'r'] => b'\r',
        [b'\\', b'b'] => 0x08,
        [b'\\', b'f'] => 0x0c,
        [b'\\', same @ (b'"' | b'\\' | b'/')] => same,
        [b'\\', b'u'] => {
            let add = |unit, &c| Some(unit << 4 | char::from(c).to_digit(16)? as u16);
            return Some((bytes.get(at + 2..at + 6)?.iter().try_fold(0, add)?, 6));
        }
        _ => return None,
    };
    Some((byte.into(), 2))
}

/// Reads what is between the quotes of a valid string. Half a surrogate pair gives nothing.
pub fn unescaped(text: &str) -> Option<String> {
    let (mut out, mut at) = (String::with_capacity(text.len()), 0);
    loop {
        let end = end_of_plain(text.as_bytes(), at);
        out.push_str(&text[at..end]);
        if end == text.len() {
            return Some(out);
        }
        at = end;
        let mut units = std::iter::from_fn(|| {
            let (unit, length) = escape_at(text.as_bytes(), at)?;
            at += length;
            Some(unit)
        });
        let first = units.next()?;
        out.push(match char::from_u32(first.into()) {
            Some(whole) => whole,
            None => char::decode_utf16([first, units.next()?]).next()?.ok()?,
        });
    }
}
