//! Where each pointer comes from, and which pointers may be the same reference.
//!
//! Values that phis and selects join form a *web*. A reference moves within a web in plain sight,
//! and leaves it only through a store or a call.

use crate::model::NULL;
use crate::model::{Id, Val, WebId, all};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Argument,
    /// An argument that every caller holds until the call returns.
    Lent,
    /// A phi or a select.
    Merge,
    /// Read from memory, or returned by a call, with no reference of its own.
    Borrowed,
    /// At +1: a new object whose release frees nothing else.
    Fresh,
    /// At +1: any object.
    Result,
    /// Made by an operation that we do not follow.
    Opaque,
}

impl Origin {
    fn bit(self) -> u8 {
        1 << self as u8
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Web {
    /// Its references cannot be counted.
    pub opaque: bool,
    /// Its pointer may be kept elsewhere, with or without a reference.
    pub shared: bool,
    /// One of its references may belong to a place other than the function's result.
    pub escaped: bool,
    /// It is read from a place that is also copied, so an incref and a decref may be for the copy.
    pub copied: bool,
    /// Its pointer may be stored in the function's result.
    pub returned: bool,
    /// It has a refop, or is a lender's result. The model keeps no event of any other web.
    pub counted: bool,
}

/// Two values may be one reference if they have a key in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Web(WebId),
    /// Two loads may read one slot.
    Memory,
}

#[derive(Clone, Default)]
pub struct Values {
    origins: Vec<Origin>,
    /// The origins of all that each value may be, as bit sets.
    sources: Vec<u8>,
    web_of: Vec<WebId>,
    webs: Vec<Web>,
}

impl Values {
    /// Forms the webs, from each phi or select and each of its operands. A lone value's web has
    /// the value's number, and the other webs have higher ones.
    pub fn new(count: usize, joined: impl Iterator<Item = (Val, Val)>) -> Values {
        let mut parent: Vec<WebId> = all(count).collect();
        fn root(parent: &mut [WebId], value: Val) -> WebId {
            let mut web = WebId(value.0);
            while parent[web] != web {
                parent[web] = parent[parent[web]];
                web = parent[web];
            }
            web
        }
        for (merge, operand) in joined {
            let mut web = root(&mut parent, merge);
            if web.index() < count {
                parent[web] = WebId::new(parent.len());
                web = parent[web];
                parent.push(web);
            }
            if operand != NULL {
                let other = root(&mut parent, operand);
                parent[other] = web;
            }
        }
        let web_of = all(count).map(|value| root(&mut parent, value)).collect();
        let webs = vec![Web::default(); parent.len()];
        Values { web_of, webs, ..Values::default() }
    }

    pub fn len(&self) -> usize {
        self.origins.len()
    }

    pub fn origin(&self, value: Val) -> Origin {
        self.origins[value]
    }

    /// Sets every value's origin, and passes it on to the phis and selects that may be that value.
    pub fn settle(&mut self, origins: Vec<Origin>, joined: impl Iterator<Item = (Val, Val)>) {
        let mut uses: Vec<(Val, Val)> = joined.map(|(merge, operand)| (operand, merge)).collect();
        uses.sort_unstable();
        self.sources = origins
            .iter()
            .map(|&origin| if origin == Origin::Merge { 0 } else { origin.bit() })
            .collect();
        self.sources[NULL] = 0;
        let mut changed: Vec<Val> = all(origins.len()).skip(1).collect();
        while let Some(value) = changed.pop() {
            self.web_mut(value).opaque |= origins[value] == Origin::Opaque;
            let later = &uses[uses.partition_point(|each| each.0 < value)..];
            for &(_, merge) in later.iter().take_while(|each| each.0 == value) {
                if self.sources[value] & !self.sources[merge] != 0 {
                    self.sources[merge] |= self.sources[value];
                    changed.push(merge);
                }
            }
        }
        self.origins = origins;
    }

    /// No question about what a value may be tells a lent argument from another.
    pub(super) fn lend(&mut self, argument: Val) {
        self.origins[argument] = Origin::Lent;
    }

    /// Whether `value` may be, through phis and selects, a value of that origin.
    pub fn may_be(&self, value: Val, origin: Origin) -> bool {
        self.sources[value] & origin.bit() != 0
    }

    /// It is null or a fresh object.
    pub fn is_plain(&self, value: Val) -> bool {
        self.sources[value] & !Origin::Fresh.bit() == 0
    }

    /// It is a fresh object on some paths only.
    pub fn is_mixed(&self, value: Val) -> bool {
        self.may_be(value, Origin::Fresh) && !self.is_plain(value)
    }

    /// One more than the largest id of a web.
    pub fn web_count(&self) -> usize {
        self.webs.len()
    }

    pub fn web_id(&self, value: Val) -> WebId {
        self.web_of[value]
    }

    /// No phi or select joins it to another value, so its web's debt is its own.
    pub fn is_lone(&self, value: Val) -> bool {
        self.web_of[value].0 == value.0
    }

    pub fn web(&self, value: Val) -> &Web {
        &self.webs[self.web_of[value]]
    }

    pub fn web_mut(&mut self, value: Val) -> &mut Web {
        &mut self.webs[self.web_of[value]]
    }

    pub fn keys(&self, value: Val) -> impl Iterator<Item = Key> + use<> {
        let loaded = self.may_be(value, Origin::Borrowed);
        [Key::Web(self.web_id(value))].into_iter().chain(loaded.then_some(Key::Memory))
    }

    /// Whether a decref of `released` can lower the count of the object that `value` names.
    pub fn may_lower(&self, released: Val, value: Val) -> bool {
        let found_elsewhere = [Origin::Borrowed, Origin::Result, Origin::Opaque];
        !self.is_plain(released)
            || self.may_be(value, Origin::Fresh) && self.web_id(released) == self.web_id(value)
            || self.web(released).shared
                && found_elsewhere.iter().any(|&origin| self.may_be(value, origin))
    }
}
