//! Where the pointers lie in a type.

use crate::llvm::{Module, Shape, Type};
use crate::model::TooLarge;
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

    /// The offsets of the pointers in a type.
    pub fn pointers(&mut self, of: Type) -> Result<Rc<[u64]>, TooLarge> {
        self.nested(of, 0)
    }

    fn nested(&mut self, of: Type, depth: usize) -> Result<Rc<[u64]>, TooLarge> {
        if let Some(known) = self.known.get(&of) {
            return Ok(known.clone());
        }
        let mut offsets = Vec::new();
        let members = match of.shape() {
            _ if depth > DEEPEST => return Err(TooLarge),
            Shape::Pointer => {
                offsets.push(0);
                0
            }
            Shape::Struct(fields) => fields,
            Shape::Array(element, length) if !self.nested(element, depth + 1)?.is_empty() => {
                length.try_into().map_err(|_| TooLarge)?
            }
            _ => 0,
        };
        for index in 0..members {
            let inner = self.nested(of.member(index), depth + 1)?;
            if !inner.is_empty() {
                let start =
                    of.is_sized().then(|| self.module.member(of, index).1).ok_or(TooLarge)?;
                offsets.extend(inner.iter().map(|offset| start + offset));
            }
            if offsets.len() > MOST_POINTERS {
                return Err(TooLarge);
            }
        }
        Ok(self.known.entry(of).or_insert(offsets.into()).clone())
    }
}
