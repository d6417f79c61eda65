//! Numbers, alone and in lists. An error is the cause for a message.

use crate::error::quoted;

/// A finite number, whose exponent may be Fortran's `D`.
pub(super) fn number(text: &str) -> Result<f64, String> {
    match text.parse::<f64>().or_else(|_| text.replace(['D', 'd'], "e").parse()) {
        Ok(value) if value.is_finite() => Ok(value),
        Ok(_) => Err(format!("{} is not a finite number", quoted(text))),
        Err(_) => Err(format!("{} is not a number{}", quoted(text), comma_advice(text))),
    }
}

/// The items of a list, or of a list of lists.
pub(super) fn items(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || matches!(c, ',' | '[' | ']' | '{' | '}')).filter(|item| !item.is_empty())
}

pub(super) fn comma_advice(text: &str) -> &'static str {
    let has_comma = text.as_bytes().array_windows().any(|pair| matches!(pair, [b',', b'0'..=b'9']));
    if has_comma { ". Write numbers with a decimal point and without thousands separators" } else { "" }
}
