//! What the functions of Numba's runtime may do, from the table in `helpers.txt`.

use once_cell::sync::Lazy;
use rustc_hash::FxHashMap;

/// What a runtime helper may do. `helpers.txt` defines the terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Helper {
    Inert,
    Counts,
    Keeps,
    Allocates,
    AllocatesOwner,
    /// The arguments whose type decides whether there are callbacks, as a bit set.
    CallsBack(u32),
    EntersPython,
    Releases,
}

static TABLE: Lazy<FxHashMap<&[u8], Helper>> = Lazy::new(|| {
    let rows = include_str!("helpers.txt").lines().filter(|line| !line.starts_with('#'));
    let rows = rows.filter_map(|row| {
        let (effect, names) = row.split_once(": ")?;
        let mut words = effect.split(' ');
        let helper = match words.next()? {
            "inert" => Helper::Inert,
            "counts" => Helper::Counts,
            "keeps" => Helper::Keeps,
            "allocates" => Helper::Allocates,
            "allocates-owner" => Helper::AllocatesOwner,
            "calls-back" => Helper::CallsBack(
                words.map(|at| Some(1 << at.parse::<u8>().ok()?)).sum::<Option<_>>()?,
            ),
            "enters-python" => Helper::EntersPython,
            _ => Helper::Releases,
        };
        Some(names.split(' ').map(move |name| (name.as_bytes(), helper)))
    });
    rows.flatten().collect()
});

pub fn helper(name: &[u8]) -> Option<Helper> {
    TABLE.get(name).copied().filter(|_| super::release::is_known())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_read() {
        assert_eq!(helper(b"NRT_MemInfo_alloc_aligned"), Some(Helper::Allocates));
        assert_eq!(helper(b"numba_list_length"), Some(Helper::Inert));
        assert_eq!(helper(b"numba_dict_delitem"), Some(Helper::Releases));
        assert_eq!(helper(b"numba_dict_insert"), Some(Helper::CallsBack(0b1010)));
        assert_eq!(helper(b"clear"), None);
    }
}
