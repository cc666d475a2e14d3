//! Reads the text form, for tests. It panics on text that it does not understand.
//!
//! A case may be shorter than what is printed:
//! - `;` ends a line, and other punctuation and the labels of events are optional;
//! - without a `function` line, the function is `numba can_insert`;
//! - without a `value` line, a value is a merge if something moves to it, and else an argument;
//! - a web gets the flags that its events imply.

use crate::counts::model::{
    BlockFacts, Event, Function, Halves, HeapUse, Join, Op, Origin, Ownership, Place, Pruning,
    Side, Values,
};
use crate::model::{Block, Counts, Id, Inst, Lists, Move, NULL, Val, all};
use std::collections::VecDeque;
use std::fmt::Display;

/// The words that are left of one line.
struct Line<'a> {
    text: &'a str,
    words: VecDeque<&'a str>,
}

fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let code = text.lines().map(|line| line.split_once('#').map_or(line, |parts| parts.0));
    let lines = code.flat_map(|line| line.split(';')).map(|text| {
        let words = text.split(|each: char| each.is_whitespace() || ",:=()".contains(each));
        Line { text, words: words.filter(|word| !word.is_empty()).collect() }
    });
    lines.filter(|line| !line.words.is_empty())
}

/// The id that prints as `word`.
fn id_of<I: Id + Display>(word: &str) -> Option<I> {
    let word = if word == "null" { "v0" } else { word };
    Some(I::new(word.get(1..)?.parse().ok()?)).filter(|id| id.to_string() == word)
}

impl<'a> Line<'a> {
    fn fail(&self) -> ! {
        panic!("cannot read {:?}, with {:?} left", self.text.trim(), self.words)
    }

    fn word(&mut self) -> &'a str {
        self.words.pop_front().unwrap_or_else(|| self.fail())
    }

    fn has(&mut self, word: &str) -> bool {
        self.words.front() == Some(&word) && self.words.pop_front().is_some()
    }

    fn expect(&mut self, word: &str) {
        if !self.has(word) {
            self.fail()
        }
    }

    fn try_id<I: Id + Display>(&mut self) -> Option<I> {
        id_of(self.words.front()?).inspect(|_| _ = self.words.pop_front())
    }

    fn id<I: Id + Display>(&mut self) -> I {
        self.try_id().unwrap_or_else(|| self.fail())
    }

    fn number<T: std::str::FromStr>(&mut self) -> T {
        self.word().parse().unwrap_or_else(|_| self.fail())
    }

    /// Reads the rest of the line as items of one kind.
    fn rest<T, C: FromIterator<T>>(&mut self, mut item: impl FnMut(&mut Self) -> T) -> C {
        std::iter::from_fn(|| (!self.words.is_empty()).then(|| item(self))).collect()
    }

    fn counts<K: Id + Ord + Display>(&mut self) -> Counts<K> {
        self.rest(|line| (line.id(), line.number()))
    }

    fn end(self) {
        if !self.words.is_empty() {
            self.fail()
        }
    }
}

pub fn function(text: &str) -> Function {
    let mut function = Function::new(Vec::new(), Vec::new(), Lists::with_capacity(0));
    (function.numba, function.can_insert) = (true, true);
    let (mut declarations, mut successors) = (Vec::new(), Vec::new());
    for mut line in lines(text) {
        if line.has("value") {
            declarations.push(line);
            continue;
        } else if line.has("function") {
            (function.numba, function.can_insert) = (line.has("numba"), line.has("can_insert"));
        } else if let Some(block) = line.try_id::<Block>() {
            assert_eq!(block.index(), function.blocks.len(), "blocks are numbered in order");
            function.blocks.push(block_facts(&mut line, function.events.len()));
            successors.push(Vec::new());
        } else if line.has("to") {
            let to = edge(&mut line, &mut function);
            successors.last_mut().expect("an edge is in a block").push(to);
        } else {
            event(&mut line, &mut function);
        }
        line.end();
    }
    successors.into_iter().for_each(|list| function.successors.push(list));
    function.phis.sort_by_key(|&(edge, each)| (edge, each.to));
    function.failing.sort();
    let named = lines(text).flat_map(|line| line.words).filter_map(id_of::<Val>);
    function.values = values(&function, named.max().unwrap_or(NULL).index() + 1, declarations);
    function
}

fn block_facts(line: &mut Line, start: usize) -> BlockFacts {
    let raises = line.has("raises");
    let unused = line.has("heap_unused").then_some(HeapUse::Never);
    let heap = unused.or_else(|| line.has("heap_until").then(|| HeapUse::Until(line.id())));
    BlockFacts { events: start..start, raises, heap }
}

fn edge(line: &mut Line, function: &mut Function) -> Block {
    let key = (Block::new(function.blocks.len() - 1), line.id());
    function.failing.extend(line.has("fails").then_some(key));
    function.phis.append(&mut line.rest(|line| (key, Move { to: line.id(), from: line.id() })));
    key.1
}

fn event(line: &mut Line, function: &mut Function) {
    let inst = Inst::new(function.events.len());
    assert_eq!(line.try_id().unwrap_or(inst), inst, "events are numbered in order");
    let op = match line.word() {
        "incref" => Op::Incref(line.id()),
        "decref" => Op::Decref(line.id()),
        "define" => Op::Define(line.id()),
        "give" => Op::Give(line.id()),
        "return" => Op::Return(line.id()),
        "release" => Op::Release,
        "barrier" => Op::Barrier,
        "select" => {
            let (if_true, if_false) = line.rest(|line| {
                let to = line.id();
                (Move { to, from: line.id() }, Move { to, from: line.id() })
            });
            function.selects.push([if_true, if_false]);
            Op::Select(function.selects.len() as u32 - 1)
        }
        _ => line.fail(),
    };
    function.events.push(Event { op, inst });
    function.blocks.last_mut().expect("an event is in a block").events.end += 1;
}

fn values(function: &Function, count: usize, declarations: Vec<Line>) -> Values {
    use Origin::*;
    let moves =
        function.phis.iter().map(|phi| &phi.1).chain(function.selects.iter().flatten().flatten());
    let joined = moves.map(|each| (each.to, each.from));
    let mut values = Values::new(count, joined.clone());
    let mut origins: Vec<Origin> = all::<Val>(count).map(|_| Argument).collect();
    joined.clone().for_each(|(merge, _)| origins[merge] = Merge);

    for mut line in declarations {
        let value: Val = line.id();
        let mut known = [Argument, Lent, Merge, Borrowed, Fresh, Result, Opaque].into_iter();
        let origin = known.find(|origin| line.has(&origin.to_string()));
        origins[value] = origin.unwrap_or_else(|| line.fail());
        let web = values.web_mut(value);
        web.counted |= line.has("counted");
        web.shared |= line.has("shared");
        web.escaped |= line.has("escaped");
        web.copied |= line.has("copied");
        web.returned |= line.has("returned");
        line.end();
    }
    for event in &function.events {
        match event.op {
            Op::Incref(value) | Op::Decref(value) => values.web_mut(value).counted = value != NULL,
            Op::Return(value) => values.web_mut(value).returned = true,
            Op::Give(value) => {
                let web = values.web_mut(value);
                (web.shared, web.escaped) = (true, true);
            }
            _ => {}
        }
    }
    values.settle(origins, joined);
    values
}

pub fn pruning(text: &str) -> Pruning {
    let mut plan = Pruning::default();
    for mut line in lines(text) {
        match line.word() {
            "order" => plan.order.0 = line.rest(step),
            "drop" => plan.dropped = line.rest(|line| (line.id(), true)),
            "payback" => plan.paybacks.push((line.id(), line.id())),
            "cleanup" => plan.cleanups.push((line.id(), line.id())),
            "deficit" => {
                let node = line.id();
                plan.deficits[node] = line.counts();
            }
            kind => claim(kind, &mut line, plan.ownership.get_or_insert_default()),
        }
        line.end();
    }
    plan
}

fn step(line: &mut Line) -> (Inst, Place) {
    let inst = line.id();
    if line.has("beside") {
        (inst, Place::Beside(line.id()))
    } else {
        (inst, if line.has("end") { Place::End } else { Place::Home })
    }
}

pub fn ownership(text: &str) -> Ownership {
    let mut claims = Ownership::default();
    for mut line in lines(text) {
        claim(line.word(), &mut line, &mut claims);
        line.end();
    }
    claims
}

fn claim(kind: &str, line: &mut Line, claims: &mut Ownership) {
    match (kind, line.try_id()) {
        ("ownership", None) => {}
        ("held", Some(node)) => claims.forward[node].counts = line.counts(),
        ("debt", Some(node)) => claims.forward[node].debts = line.counts(),
        ("due", Some(node)) => claims.backward[node] = line.counts(),
        ("anchors", None) => _ = claims.anchors.insert(line.id(), line.rest(Line::id)),
        ("repaying", None) => claims.repaying = line.rest(Line::id),
        _ => line.fail(),
    }
}

pub fn halves(text: &str) -> Halves {
    let (mut joins, mut decrefs) = (Vec::new(), Vec::new());
    for mut line in lines(text) {
        if line.has("split") {
            let decref = line.id();
            line.expect("join");
            decrefs.push((decref, line.number()));
        } else {
            line.expect("join");
            let (at, value): (usize, Val) = (line.number(), line.id());
            line.expect("at");
            let block = line.id();
            let inputs = line.rest(|line| (line.id(), line.id(), side(line)));
            joins.resize(joins.len().max(at + 1), None);
            joins[at] = Some(Join { block, value, inputs });
        }
        line.end();
    }
    Halves { joins, decrefs }
}

fn side(line: &mut Line) -> Side {
    match line.word() {
        "neither" => Side::Null,
        "increfed" => Side::Increfed,
        "other" => Side::Other,
        "join" => Side::Join(line.number()),
        _ => line.fail(),
    }
}

/// What `printed` prints, with `; ` between its lines, to compare with a short string.
pub fn in_one_line(printed: impl Display) -> String {
    printed.to_string().lines().collect::<Vec<_>>().join("; ")
}
