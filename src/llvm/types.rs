//! Where the pointers lie in a type.

use super::ir::{Module, Shape, Type};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// A function with a value that holds more pointers, or nests deeper, is left alone.
const MOST_POINTERS: usize = 1024;
const DEEPEST: usize = 64;

pub struct Layouts {
    module: Module,
    known: FxHashMap<Type, Rc<[u64]>>,
}

impl Layouts {
    pub fn new(module: Module) -> Layouts {
        Layouts { module, known: FxHashMap::default() }
    }

    /// The offsets of the pointers in a type, or `None` if it is too much to follow.
    pub fn pointers(&mut self, of: Type) -> Option<Rc<[u64]>> {
        self.nested(of, 0)
    }

    fn nested(&mut self, of: Type, depth: usize) -> Option<Rc<[u64]>> {
        if let Some(known) = self.known.get(&of) {
            return Some(known.clone());
        }
        let mut offsets = Vec::new();
        let members = match of.shape() {
            _ if depth > DEEPEST => return None,
            Shape::Pointer => {
                offsets.push(0);
                0
            }
            Shape::Struct => of.field_count(),
            Shape::Array(element, length) if !self.nested(element, depth + 1)?.is_empty() => {
                length.try_into().ok()?
            }
            _ => 0,
        };
        for index in 0..members {
            let member =
                if let Shape::Array(element, _) = of.shape() { element } else { of.field(index) };
            let inner = self.nested(member, depth + 1)?;
            if !inner.is_empty() {
                let start = of.is_sized().then(|| self.module.member(of, index).1)?;
                offsets.extend(inner.iter().map(|offset| start + offset));
            }
            if offsets.len() > MOST_POINTERS {
                return None;
            }
        }
        Some(self.known.entry(of).or_insert(offsets.into()).clone())
    }
}
