//! The suffixes that we add to the name of a linked copy.
//!
//! | suffix | what it says |
//! |---|---|
//! | `.h` and 16 hexadecimal digits | the stamp: which compilation the body comes from |
//! | `.lent_2_5` | it borrows its parameters 2 and 5 |
//! | `.into_512_0_32` | it takes a buffer of 512 bytes, which offsets 0 and 32 of its result may use |

const STAMP_DIGITS: usize = 16;

pub fn stamp(hash: u64) -> String {
    format!("h{hash:0STAMP_DIGITS$x}")
}

pub fn with_suffix(name: &[u8], suffix: &[u8]) -> Vec<u8> {
    [name, suffix].join(&b'.')
}

pub fn lent_suffix(parameters: &[usize]) -> String {
    parameters.iter().fold("lent".into(), |suffix, parameter| format!("{suffix}_{parameter}"))
}

pub fn buffer_suffix(bytes: u64, offsets: impl Iterator<Item = i64>) -> String {
    offsets.fold(format!("into_{bytes}"), |suffix, offset| format!("{suffix}_{offset}"))
}

fn is_stamp(suffix: &[u8]) -> bool {
    matches!(suffix, [b'h', digits @ ..]
        if digits.len() == STAMP_DIGITS && digits.iter().all(u8::is_ascii_hexdigit))
}

fn is_lent(suffix: &[u8]) -> bool {
    is_list(suffix, b"lent_")
}

fn is_contract(suffix: &[u8]) -> bool {
    is_lent(suffix) || is_list(suffix, b"into_")
}

fn is_list(suffix: &[u8], start: &[u8]) -> bool {
    suffix.strip_prefix(start).is_some_and(|list| {
        !list.is_empty() && list.iter().all(|&each| each.is_ascii_digit() || b"_-".contains(&each))
    })
}

/// The name without its last suffix, and that suffix.
fn split(name: &[u8]) -> Option<(&[u8], &[u8])> {
    let dot = name.iter().rposition(|&each| each == b'.')?;
    Some((&name[..dot], &name[dot + 1..]))
}

fn strip(mut name: &[u8], is_ours: impl Fn(&[u8]) -> bool) -> &[u8] {
    while let Some((rest, _)) = split(name).filter(|(_, suffix)| is_ours(suffix)) {
        name = rest;
    }
    name
}

/// The name without the list of what it borrows.
pub fn before_lending(name: &[u8]) -> &[u8] {
    strip(name, is_lent)
}

pub fn is_stamped(name: &[u8]) -> bool {
    split(strip(name, is_contract)).is_some_and(|(_, suffix)| is_stamp(suffix))
}

/// The name that Numba gave.
pub fn original(name: &[u8]) -> &[u8] {
    strip(name, |suffix| is_contract(suffix) || is_stamp(suffix))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_suffixes_are_taken_off() {
        let stamped = with_suffix(b"a.lentil", stamp(7).as_bytes());
        let lent = with_suffix(&stamped, lent_suffix(&[2, 5]).as_bytes());
        assert_eq!(lent, b"a.lentil.h0000000000000007.lent_2_5");
        assert_eq!((before_lending(&lent), original(&lent)), (&stamped[..], &b"a.lentil"[..]));
        assert!(is_stamped(&lent) && !is_stamped(b"a.lent_2") && !is_stamped(b"a.heap"));
    }
}
