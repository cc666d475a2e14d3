//! Functions that keep no discipline: random refops, stores and releasing calls on a random graph.
//!
//! Many of their runs are faulty before pruning, and those are not judged. So that enough are not,
//! and so that there are pairs to prune, the generator tallies the references that each variable
//! should hold, and usually settles that tally at joins and returns.

use super::builder::{NULL, Value, Value::*};
use super::control::{Control, Convention, DECISIONS};
use fastrand::Rng;
use std::fmt::Write;

const POINTERS: usize = 3;

struct Wild {
    flow: Control,
    pointers: [usize; POINTERS],
    tally: [i32; POINTERS],
}

/// Acts on one variable.
type Action = fn(&mut Wild, usize);

const ACTIONS: &[(usize, Action)] = &[
    (6, |w, v| w.settle(v, w.tally[v] + 1)),
    (3, |w, v| _ = w.flow.code.call("call i64 @numba_list_length(ptr $)", &[w.get(v)])),
    (4, |w, v| w.settle(v, (w.tally[v] - 1).max(0))),
    (1, |w, v| w.settle(v, w.tally[v] - 1)),
    (2, Wild::load),
    (2, Wild::store),
    (2, Wild::alias),
    (1, Wild::allocate),
    (3, Wild::release_field),
    (1, Wild::give_away),
    (3, Wild::raise),
    (1, |w, _| w.flow.store_exception(Text("@error"))),
];

pub fn function(rng: &mut Rng, index: usize, out: &mut String) {
    let (convention, blocks) = (Convention::pick(rng), rng.usize(2..=7));
    let head = convention.head(index);
    write!(out, "define {head}, ptr %arg.a, ptr %arg.b, ptr %field, ptr %other, {DECISIONS})")
        .unwrap();
    let mut flow = Control::new(rng.fork(), convention, blocks);
    let item = flow.code.pure("load ptr, ptr %field", &[]);
    let pointers =
        [Text("%arg.a"), item, Text("%arg.b")].map(|value| flow.code.variable("ptr", value));
    let mut wild = Wild { flow, pointers, tally: [0; POINTERS] };
    let (menu, busy) = (super::menu(rng, ACTIONS), rng.usize(1..=POINTERS));
    let mut tallies = vec![None; blocks];
    for block in 0..blocks {
        if let Some(tally) = tallies[block] {
            wild.flow.code.enter(block);
            wild.tally = tally;
        }
        for _ in 0..rng.usize(..=3) {
            wild.flow.pick(&menu)(&mut wild, rng.usize(..busy));
        }
        let successors = wild.flow.graph[block].clone();
        let wanted = successors.iter().find_map(|&to| tallies[to]);
        if let Some(wanted) = if successors.is_empty() { Some([0; POINTERS]) } else { wanted } {
            wild.settle_most(wanted);
        }
        for &to in &successors {
            tallies[to].get_or_insert(wild.tally);
        }
        if successors.is_empty() {
            let status = wild.flow.pick(&[0, 0, 0, 0, -2, -3, 1]);
            wild.flow.exit(Int(status));
        } else {
            wild.flow.leave(block);
        }
    }
    if wild.flow.one_in(16) {
        let unreachable = wild.flow.code.block();
        wild.flow.code.enter(unreachable);
        wild.flow.code.jump(rng.usize(1..blocks));
    }
    wild.flow.finish(out);
}

impl Wild {
    fn get(&self, variable: usize) -> Value {
        self.flow.code.variables[self.pointers[variable]]
    }

    fn field(&mut self) -> Value {
        Text(self.flow.pick(&["%field", "%field", "%other"]))
    }

    fn settle(&mut self, variable: usize, wanted: i32) {
        let change = wanted - std::mem::replace(&mut self.tally[variable], wanted);
        let text = if change > 0 {
            "call void @NRT_incref(ptr $)"
        } else {
            "call void @NRT_decref(ptr $)"
        };
        for _ in 0..change.abs() {
            self.flow.code.emit(text, &[self.get(variable)]);
        }
    }

    fn settle_most(&mut self, wanted: [i32; POINTERS]) {
        let first = self.flow.rng.usize(..POINTERS);
        for variable in (first..POINTERS).chain(0..first) {
            if !self.flow.one_in(8) {
                self.settle(variable, wanted[variable]);
            }
        }
    }

    /// Overwrites a variable, at times without releasing what it held.
    fn replace(&mut self, variable: usize, value: Value, references: i32) {
        if !self.flow.one_in(4) {
            self.settle(variable, 0);
            self.tally[variable] = references;
        }
        self.flow.code.variables[self.pointers[variable]] = value;
    }

    fn load(&mut self, variable: usize) {
        let field = self.field();
        let item = self.flow.code.pure("load ptr, ptr $", &[field]);
        let moved = self.flow.one_in(4);
        if moved {
            self.flow.code.emit("store ptr null, ptr $", &[field]);
        }
        self.replace(variable, item, moved.into());
    }

    fn store(&mut self, variable: usize) {
        let field = self.field();
        self.flow.code.emit("store ptr $, ptr $", &[self.get(variable), field]);
        self.spend(variable);
    }

    fn give_away(&mut self, variable: usize) {
        let text = self.flow.pick(&["call void @keep(ptr $)", "call void @take(ptr $)"]);
        self.flow.code.emit(text, &[self.get(variable)]);
        self.spend(variable);
    }

    fn spend(&mut self, variable: usize) {
        self.tally[variable] -= 1;
        if self.tally[variable] < 0 && !self.flow.one_in(4) {
            self.settle(variable, 0);
        }
    }

    fn alias(&mut self, variable: usize) {
        let values = [self.get(0), self.get(1), self.get(2), NULL];
        let operands = [self.flow.condition(), self.flow.pick(&values), self.flow.pick(&values)];
        let value = match self.flow.one_in(3) {
            true => operands[1],
            false => self.flow.code.pure("select i1 $, ptr $, ptr $", &operands),
        };
        self.replace(variable, value, 0);
    }

    fn allocate(&mut self, variable: usize) {
        let array = self.flow.code.call("call ptr @NRT_MemInfo_alloc_aligned(i64 24, i32 32)", &[]);
        self.replace(variable, array, 1);
    }

    fn release_field(&mut self, _: usize) {
        let field = self.field();
        match self.flow.rng.u8(..4) {
            0 => self.flow.code.emit("call void @drop_kept(i64 0)", &[]),
            1 => {
                let old = self.flow.code.pure("load ptr, ptr $", &[field]);
                self.flow.code.emit("store ptr null, ptr $", &[field]);
                self.flow.code.emit("call void @NRT_decref(ptr $)", &[old]);
            }
            _ => self.flow.code.emit("call void @clear(ptr $)", &[field]),
        }
    }

    fn raise(&mut self, _: usize) {
        let rest = self.flow.maybe();
        self.flow.store_exception(Text("@error"));
        self.flow.exit(Int(1));
        self.flow.code.enter(rest);
    }
}
