//! Parses the names that Numba gives to functions.
//!
//! ```text
//!   _ZN 3app 4walk B2v1 E 5Array I d Li1E 1C E x
//!       path       tags   the types of the arguments
//! ```
//!
//! Users choose the words in a path, and the names of classes and fields. So no question here is
//! answered by a word alone: each rests on its place in the symbol, or on punctuation that Numba
//! adds and no identifier can hold.

pub struct Symbol {
    /// The module's name and the function's, split at the dots and still escaped.
    pub path: Vec<String>,
    has_tags: bool,
    /// Each type that the arguments name, those inside others included.
    types: Vec<TypeName>,
    /// Each kind of real number among them, in order.
    pub numbers: Vec<Number>,
}

/// With its bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Number {
    Truth,
    Signed(u64),
    Unsigned(u64),
    Float(u64),
}

impl Number {
    fn of_letter(letter: char) -> Option<Number> {
        let bits = |letters: &str| letters.find(letter).map(|at| 8 << at);
        let integer = bits("asix").map(Number::Signed).or(bits("htjy").map(Number::Unsigned));
        integer.or(bits("..fd").map(Number::Float)).or((letter == 'b').then_some(Number::Truth))
    }

    pub fn bytes(self) -> u64 {
        match self {
            Number::Truth => 1,
            Number::Signed(bits) | Number::Unsigned(bits) | Number::Float(bits) => bits / 8,
        }
    }

    /// Whether NumPy calls the conversion safe. Truth values are left out.
    pub fn widens_to(self, other: Number) -> bool {
        match (self, other) {
            (Number::Truth, _) | (_, Number::Truth) => false,
            _ if self == other => true,
            (Number::Float(_), Number::Signed(_) | Number::Unsigned(_)) => false,
            (Number::Signed(_), Number::Unsigned(_)) => false,
            _ => self.bytes() < other.bytes() || other == Number::Float(64),
        }
    }
}

struct TypeName {
    /// As Numba prints it, such as `ListType[int64]`.
    text: String,
    /// Its parameters follow it. Only Numba's own types have that form.
    is_template: bool,
}

impl Symbol {
    /// For a function, a wrapper of one, or its environment: the variable that stays when the
    /// function is inlined. Whatever follows the arguments is ignored.
    pub fn parse(name: &[u8]) -> Option<Symbol> {
        let mut rest = std::str::from_utf8(name).ok()?.split_once("_ZN")?.1;
        let path: Vec<String> = words(&mut rest).map(str::to_owned).collect();
        let has_tags = rest.starts_with('B');
        while take(&mut rest, "B") {
            words(&mut rest).next()?;
        }
        (take(&mut rest, "E") && !path.is_empty()).then_some(())?;
        let (mut types, mut numbers) = (Vec::new(), Vec::new());
        while let Some(first) = rest.chars().next().filter(char::is_ascii_alphanumeric) {
            let parts = if take(&mut rest, "N") { usize::MAX } else { 1 };
            if first == 'N' || first.is_ascii_digit() {
                let text =
                    words(&mut rest).take(parts).map(unescape).reduce(|a, b| a + "." + &b)?;
                types.push(TypeName { text, is_template: rest.starts_with('I') });
            } else if take(&mut rest, "Li") {
                rest = rest.split_once('E')?.1;
            } else {
                // A kind of number, or a bracket.
                numbers.extend(Number::of_letter(first));
                rest = &rest[1..];
            }
        }
        Some(Symbol { path, has_tags, types, numbers })
    }

    /// A destructor's name holds the type that it destroys, as Numba prints it.
    pub fn of_destructor(name: &[u8]) -> Option<Symbol> {
        let text = name.strip_prefix(b"_Dtor.").or(name.strip_prefix(b".dtor."))?;
        let name = TypeName { text: String::from_utf8_lossy(text).into(), is_template: false };
        Some(Symbol { path: Vec::new(), has_tags: false, types: vec![name], numbers: Vec::new() })
    }

    /// Numba's own `next` of a generator. Every function that a user writes has a tag.
    pub fn is_generator_step(&self) -> bool {
        !self.has_tags && self.path.last().is_some_and(|last| last == "next")
    }

    /// The body of a `prange`.
    pub fn is_parallel_body(&self) -> bool {
        let is_body = |pair: &[String]| {
            unescape(&pair[0]) == "<dynamic>" && pair[1].starts_with("__numba_parfor_gufunc_")
        };
        self.path.windows(2).any(is_body)
    }

    /// Numba's own function that draws from the bit generator of an `np.random.Generator`.
    pub fn is_draw(&self) -> bool {
        let home = ["numba", "np", "random", "generator_core", "_generate_next_binding"];
        self.path.iter().take(home.len()).eq(home)
    }

    /// Whether this is what Numba's `hash` comes to, by that function of its module for hashing.
    pub fn hashes_by(&self, name: &str) -> bool {
        self.path.iter().take(4).eq(["numba", "cpython", "hashing", name])
    }

    /// Numba's own loop behind `np.where`. It takes a condition, two choices and the result, of one shape.
    pub fn fills_where(&self) -> bool {
        ["_where_fast_inner_impl", "_where_generic_inner_impl"]
            .iter()
            .any(|name| self.path == ["numba", "np", "arraymath", name])
    }

    /// What Numba's lowering calls for each new array.
    pub fn allocates_array(&self) -> bool {
        self.path == ["numba", "np", "arrayobj", "_call_allocator"]
    }

    pub fn takes_fortran_array(&self) -> bool {
        self.types.iter().any(|it| it.text == "F")
    }

    /// One of Numba's own functions on a typed list, dict or set.
    pub fn uses_container(&self) -> bool {
        self.path.iter().take(2).eq(["numba", "typed"])
    }

    pub fn takes_typed_container(&self) -> bool {
        self.takes(&["ListType[", "DictType[", "SetType["])
    }

    /// A record, or a view of its field. Both point into an array, and hold no reference to it.
    pub fn takes_record(&self) -> bool {
        self.types.iter().any(|it| it.is_template && matches!(&*it.text, "Record" | "NestedArray"))
            || self.takes(&[";offset=", "Record([", "nestedarray(", "NestedArray("])
    }

    /// A class that refers to itself, through a `deferred_type`.
    pub fn takes_deferred_type(&self) -> bool {
        self.takes(&["DeferredType#", "DeferredType("])
    }

    /// A list, a dict, or an instance of a `jitclass` or a `structref`.
    pub fn takes_container(&self) -> bool {
        self.takes(&["ListType[", "<iv=", "instance.jitclass.", "numba."])
    }

    /// Whether a type has one of these marks, other than at the end of a longer name.
    fn takes(&self, marks: &[&str]) -> bool {
        let continues = |each: char| each.is_alphanumeric() || each == '_' || each == '.';
        let has = |text: &str, mark: &str| {
            let is_whole =
                |at: usize| !(mark.starts_with(continues) && text[..at].ends_with(continues));
            text.match_indices(mark).any(|(at, _)| is_whole(at))
        };
        self.types.iter().any(|it| marks.iter().any(|mark| has(&it.text, mark)))
    }
}

fn take(rest: &mut &str, start: &str) -> bool {
    rest.strip_prefix(start).map(|after| *rest = after).is_some()
}

/// Each word comes after its length. An environment's path begins with an empty one.
fn words<'a>(rest: &mut &'a str) -> impl Iterator<Item = &'a str> {
    std::iter::from_fn(|| {
        let digits =
            if rest.starts_with('0') { 1 } else { rest.find(|it: char| !it.is_ascii_digit())? };
        let (word, after) = rest[digits..].split_at_checked(rest[..digits].parse().ok()?)?;
        *rest = after;
        Some(word)
    })
}

/// Numba writes each byte outside `[A-Za-z0-9_]` as `_xx`, which a plain name may hold as well. So
/// this reads back only punctuation.
fn unescape(word: &str) -> String {
    let mut pieces = word.split('_');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| {
        match piece.get(..2).and_then(|code| u8::from_str_radix(code, 16).ok()) {
            Some(code) if code == b' ' || code.is_ascii_punctuation() && code != b'_' => {
                text + char::from(code).encode_utf8(&mut [0]) + &piece[2..]
            }
            _ => text + "_" + piece,
        }
    })
}

pub fn is_made_by_numba(name: &[u8]) -> bool {
    Symbol::parse(name).is_some()
}

/// The wrapper that runs the kernel of a `prange` or a `guvectorize`.
pub fn is_gufunc_loop(name: &[u8]) -> bool {
    name.starts_with(b"__gufunc__.")
}

pub fn is_python_api(name: &[u8]) -> bool {
    name.starts_with(b"Py") || name.starts_with(b"_Py")
}

/// It runs Python code, as object mode does, which may call compiled code again.
pub fn calls_python(name: &[u8]) -> bool {
    name.starts_with(b"PyObject_Call")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn taking(kind: &str) -> Symbol {
        let escape = |it: char| match it.is_ascii_alphanumeric() || it == '_' {
            true => it.to_string(),
            false => format!("_{:02x}", it as u8),
        };
        let words = kind.split('.').map(|word| word.chars().map(escape).collect::<String>());
        let name: String = words.map(|word| format!("{}{word}", word.len())).collect();
        Symbol::parse(format!("_ZN08NumbaEnv3app1fB2v1ExN{name}Ed").as_bytes()).unwrap()
    }

    #[test]
    fn only_numba_makes_a_generator_step() {
        let is_step = |name: &str| Symbol::parse(name.as_bytes()).unwrap().is_generator_step();
        assert!(is_step("_ZN3app3gen4nextE5State.h0123456789abcdef"));
        assert!(!is_step("_ZN3app3gen4nextB4ownsE5State"));
        assert!(!is_step("_ZN3app3gen4nextB2v1E5State") && !is_step("_ZN3app14next_candidateEx"));
    }

    #[test]
    fn a_users_name_is_no_type() {
        for name in ["Record(int64 x 2)", "LogRecord(int64 x 2)", "list(int64 x 2)", "my_numba.x"] {
            assert!(!taking(name).takes_record() && !taking(name).takes_container(), "{name}");
        }
        assert!(!taking("instance.jitclass.DeferredType#7f<Record:int64>").takes_deferred_type());
        assert!(!Symbol::parse(b"_ZN6RecordB2v1ELi6E6Record").unwrap().takes_record());
    }

    #[test]
    fn types_are_found_inside_others() {
        let array = Symbol::parse(b"_ZN1fB2v1E5ArrayI6RecordILi2046EELi1E1C7mutableE").unwrap();
        let list = taking("ListType[array(Record(x[type=float64;offset=0];8;False), 1d, C)]");
        let node = taking("instance.jitclass.Node#7f<next:OptionalType(DeferredType#14)>");
        assert!(array.takes_record() && list.takes_record() && list.takes_container());
        assert!(node.takes_deferred_type() && node.takes_container() && !array.takes_container());
    }

    #[test]
    fn a_broken_name_is_no_symbol() {
        for name in ["main", "_ZN", "_ZN99x", "_ZN1é", "_ZN1fB", "_ZN1fELi1", "_ZN1fE9x"] {
            assert!(!is_made_by_numba(name.as_bytes()), "{name}");
        }
    }
}
