//! The `key=value` pairs in a frame's second line. An error is the cause for a message.

use super::numbers::{comma_advice, items, number};
use crate::error::quoted;

/// A line that has one of these is not free text, so its mistakes are reported.
const TELLING_KEYS: [&str; 4] = ["properties=", "lattice=", "pbc=", "energy="];

#[derive(Clone, Copy)]
pub(super) struct Pair<'a> {
    pub key: &'a str,
    /// Without its quotes.
    pub value: &'a str,
}

impl Pair<'_> {
    /// The value's numbers, of which there must be one of these `counts`.
    pub fn numbers(&self, counts: &[usize]) -> Result<Vec<f64>, String> {
        let numbers: Result<Vec<_>, _> = items(self.value).map(number).collect();
        let numbers = numbers.map_err(|cause| format!("in {}, {cause}", quoted(self.key)))?;
        if counts.contains(&numbers.len()) {
            return Ok(numbers);
        }
        let expected = Vec::from_iter(counts.iter().map(usize::to_string)).join(" or ");
        let (key, found, advice) = (quoted(self.key), numbers.len(), comma_advice(self.value));
        Err(format!("{key} has {found} numbers; expected {expected}{advice}"))
    }
}

pub(super) struct Comment<'a> {
    pub pairs: Vec<Pair<'a>>,
}

impl<'a> Comment<'a> {
    /// Words without a value are skipped, so the free text of a plain XYZ file has no pairs.
    pub fn parse(line: &'a str) -> Result<Self, String> {
        let (mut pairs, mut rest) = (Vec::new(), line.trim());
        while !rest.is_empty() {
            let (key, after) = rest.split_at(rest.find(|c: char| c == '=' || c.is_whitespace()).unwrap_or(rest.len()));
            rest = after.trim_start();
            let Some(text) = rest.strip_prefix('=') else { continue };
            let Some((value, after)) = split_value(text) else {
                let squeezed = String::from_iter(line.split_whitespace()).to_lowercase();
                if TELLING_KEYS.iter().any(|key| squeezed.contains(key)) {
                    return Err(format!("the value of {} lacks its closing quote or bracket", quoted(key)));
                }
                return Ok(Self { pairs: Vec::new() });
            };
            pairs.push(Pair { key: key.trim_matches(['"', '\'', ',', ';', '#']), value });
            rest = after.trim_start();
        }
        Ok(Self { pairs })
    }

    /// The pair with this key, in any letter case.
    pub fn get(&self, key: &str) -> Result<Option<Pair<'a>>, String> {
        let mut found = self.pairs.iter().filter(|pair| pair.key.eq_ignore_ascii_case(key));
        match (found.next(), found.next()) {
            (Some(first), Some(_)) => Err(format!("{} is given twice", quoted(first.key))),
            (first, _) => Ok(first.copied()),
        }
    }
}

/// The value that follows an `=`, and the rest of the line. There is none if a quote or a bracket stays open.
fn split_value(after_sign: &str) -> Option<(&str, &str)> {
    let text = after_sign.trim_start();
    let word_end = |from: usize| text[from..].find(char::is_whitespace).map_or(text.len(), |at| from + at);
    match text.bytes().next() {
        Some(quote @ (b'"' | b'\'')) => {
            let end = closing(text, [quote; 2])?;
            // A quote that a word follows opens a later value.
            let (value, rest) = (&text[1..end], &text[end + 1..]);
            rest.chars().next().is_none_or(|c| c.is_whitespace() || c == ',' || c == ';').then_some((value, rest))
        }
        // The word may go on, as the SMILES `[H]O[H]` does.
        Some(b'[') => Some(text.split_at(word_end(closing(text, *b"[]")?))),
        Some(b'{') => Some(text.split_at(word_end(closing(text, *b"{}")?))),
        // In `name= energy=1`, the name is empty.
        _ if text.len() < after_sign.len() && text[..word_end(0)].contains('=') => Some(("", text)),
        _ => {
            // A list may lack its quotes. Its first item alone, as in `pbc=T T F`, would be misread.
            let mut end = word_end(0);
            loop {
                let start = text.len() - text[end..].trim_start().len();
                let (word, rest) = text[start..].split_at(word_end(start) - start);
                if rest.trim_start().starts_with('=') || (truth(word).is_none() && number(word).is_err()) {
                    return Some(text.split_at(end));
                }
                end = start + word.len();
            }
        }
    }
}

/// Where the quote or bracket that `text` starts with is closed.
fn closing(text: &str, [open, close]: [u8; 2]) -> Option<usize> {
    let (mut depth, mut bytes) = (1_usize, text.bytes().enumerate().skip(1));
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            _ if byte == close && depth == 1 => return Some(at),
            _ if byte == close => depth -= 1,
            _ if byte == open => depth += 1,
            _ => {}
        }
    }
    None
}

pub(super) fn truth(word: &str) -> Option<bool> {
    let is_among = |words: [&str; 3]| words.iter().any(|known| known.eq_ignore_ascii_case(word));
    is_among(["T", "true", "1"]).then_some(true).or(is_among(["F", "false", "0"]).then_some(false))
}
