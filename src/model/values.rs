//! Where each pointer comes from, and which pointers may be the same reference.
//!
//! Values that phis and selects join form a *web*. A reference moves within a web in plain sight,
//! and leaves it only through a store or a call.

use super::{Id, Val, all};

pub const NULL: Val = Val(0);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Argument,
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

#[derive(Clone, Copy, Debug, Default)]
pub struct Web {
    /// Every value in it is fresh or null.
    pub plain: bool,
    /// A value in it may be an object that another web of this function allocated.
    pub foreign: bool,
    /// A value in it is a +1 result that is not fresh.
    pub results: bool,
    /// Its references cannot be counted.
    pub opaque: bool,
    /// Its pointer may be kept elsewhere, with or without a reference.
    pub shared: bool,
    /// One of its references may belong to a place other than the function's result.
    pub escaped: bool,
    /// Its pointer may be stored in the function's result.
    pub returned: bool,
}

#[derive(Default)]
pub struct Values {
    origins: Vec<Origin>,
    web_of: Vec<Val>,
    webs: Vec<Web>,
}

impl Values {
    /// Forms the webs. A value alone is its own web; a larger web gets an id that is no value's.
    pub fn new(origins: Vec<Origin>, joined: impl Iterator<Item = (Val, Val)>) -> Values {
        let mut parent: Vec<Val> = all(origins.len()).collect();
        fn root(parent: &mut Vec<Val>, mut value: Val) -> Val {
            while parent[value] != value {
                parent[value] = parent[parent[value]];
                value = parent[value];
            }
            value
        }
        for (merge, operand) in joined {
            let mut web = root(&mut parent, merge);
            if web.index() < origins.len() {
                parent[web] = Val::new(parent.len());
                web = parent[web];
                parent.push(web);
            }
            if operand != NULL {
                let other = root(&mut parent, operand);
                parent[other] = web;
            }
        }
        let web_of = all(parent.len()).map(|value| root(&mut parent, value)).collect();
        let webs = vec![Web { plain: true, ..Web::default() }; parent.len()];
        Values { origins, web_of, webs }
    }

    pub fn len(&self) -> usize {
        self.origins.len()
    }

    pub fn origin(&self, value: Val) -> Origin {
        self.origins[value]
    }

    /// Settles a value's origin, and with it what is known of its web.
    pub fn settle(&mut self, value: Val, origin: Origin) {
        self.origins[value] = origin;
        let web = self.web_mut(value);
        web.plain &= matches!(origin, Origin::Fresh | Origin::Merge);
        web.foreign |= matches!(origin, Origin::Borrowed | Origin::Result | Origin::Opaque);
        web.results |= origin == Origin::Result;
        web.opaque |= origin == Origin::Opaque;
    }

    /// One more than the largest id of a web.
    pub fn web_count(&self) -> usize {
        self.webs.len()
    }

    pub fn web_id(&self, value: Val) -> Val {
        self.web_of[value]
    }

    pub fn web(&self, value: Val) -> &Web {
        &self.webs[self.web_of[value]]
    }

    pub fn web_mut(&mut self, value: Val) -> &mut Web {
        &mut self.webs[self.web_of[value]]
    }

    /// Whether a decref of `released` can lower the count of the object that `value` names.
    pub fn may_lower(&self, released: Val, value: Val) -> bool {
        let web = self.web(released);
        released != NULL
            && (!web.plain
                || self.web_id(released) == self.web_id(value)
                || web.shared && self.web(value).foreign)
    }
}
