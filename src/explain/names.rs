//! Python's name for a symbol that Numba made.

use crate::numba::symbols::Symbol;

pub fn readable(symbol: &[u8]) -> String {
    let symbol = String::from_utf8_lossy(symbol);
    if let Some((owner, callback)) =
        symbol.strip_prefix(".numba_").and_then(|rest| rest.rsplit_once('.'))
    {
        return format!("{} ({callback})", readable(owner.as_bytes()));
    }
    let wrappers = [("cfunc.", "C"), ("__ufunc__.", "ufunc"), ("__gufunc__.", "ufunc")];
    let wrapped =
        wrappers.iter().find_map(|(start, kind)| Some((symbol.strip_prefix(start)?, kind)));
    let own = Some(wrapped.map_or(&*symbol, |it| it.0)).filter(|it| it.starts_with("_ZN"));
    let Some(parsed) = own.and_then(|it| Symbol::parse(it.as_bytes())) else {
        return symbol.into_owned();
    };
    let parts: Vec<_> = parsed.path.iter().map(|part| unescape(part)).collect();
    match (&parts[..], wrapped) {
        ([first, rest @ ..], _) if first == "cpython" && rest.len() > 1 => {
            format!("{} (Python wrapper)", rest.join("."))
        }
        (_, Some((_, kind))) => format!("{} ({kind} wrapper)", parts.join(".")),
        _ => parts.join("."),
    }
}

/// By its readable name, whether a function only lets Python or C call another.
pub fn is_wrapper(name: &str) -> bool {
    name.ends_with(" wrapper)") || name.starts_with("__gufunc__.") || name.starts_with("__ufunc__.")
}

pub fn is_python_wrapper(name: &str) -> bool {
    name.ends_with(" (Python wrapper)")
}

/// By its readable name, whether Numba wrote a function. The body of a `prange` is the user's.
pub fn is_numbas(name: &str) -> bool {
    let is_callback = name.ends_with("ref)") || name.ends_with("_equal)");
    // A user's function has its module before it, with a dot.
    let starts =
        if name.contains('.') { ["numba.", ".", "_Dtor."] } else { ["NRT_", "nrt_", "__excinfo"] };
    let is_routine = starts.iter().any(|start| name.starts_with(start));
    is_wrapper(name) || is_callback || is_routine && !name.contains("__numba_parfor_gufunc")
}

/// Numba writes any byte outside `[A-Za-z0-9_]` as `_xx`, which a plain name may hold as well.
/// So only the sure cases are read back: `<locals>` and the like, and letters beyond ASCII.
fn unescape(part: &str) -> String {
    if let Some(inner) = part.strip_prefix("_3c").and_then(|rest| rest.strip_suffix("_3e")) {
        return format!("<{inner}>");
    }
    let (mut rest, mut name) = (part, String::new());
    while let Some(plain) = rest.chars().next() {
        let byte = |at: usize| {
            u8::from_str_radix(rest.get(3 * at..3 * at + 3)?.strip_prefix('_')?, 16).ok()
        };
        let bytes: Vec<u8> = (0..4).map_while(byte).collect();
        let letter = bytes
            .utf8_chunks()
            .next()
            .and_then(|chunk| chunk.valid().chars().next())
            .filter(|each| !each.is_ascii());
        name.push(letter.unwrap_or(plain));
        rest = &rest[letter.map_or(plain.len_utf8(), |letter| 3 * letter.len_utf8())..];
    }
    name
}

#[cfg(test)]
mod tests {
    use super::readable;

    #[test]
    fn symbols_read_as_python_names() {
        assert_eq!(readable(b"_ZN3app8get_dataB2v1B3abcEx.lent_2"), "app.get_data");
        assert_eq!(readable(b"_ZN3app1f12_3clocals_3e9caf_c3_a9B2v1Ex"), "app.f.<locals>.café");
        assert_eq!(readable(b"_ZN7cpython3app1fB2v1Ex"), "app.f (Python wrapper)");
        assert_eq!(readable(b".numba__ZN3app1fB2v1Ex.key_incref"), "app.f (key_incref)");
        assert_eq!(readable(b"cfunc._ZN3app1fB2v1Ex"), "app.f (C wrapper)");
        assert_eq!(readable(b"__ufunc__._ZN3app1fB2v1Ex"), "app.f (ufunc wrapper)");
    }

    #[test]
    fn other_symbols_stay_as_they_are() {
        for symbol in ["main", "_ZN", "_ZN99x", "_ZN1é"] {
            assert_eq!(readable(symbol.as_bytes()), symbol);
        }
    }
}
